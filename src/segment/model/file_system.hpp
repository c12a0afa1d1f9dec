// The file systems that we know, and whether overwriting a block moves it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace waltune::segment::model {

struct FileSystem {
    const char* name = "unknown";
    // Empty where it depends on what lies underneath.
    std::optional<bool> copy_on_write = std::nullopt;
    std::uint32_t linux_magic = 0;

    constexpr bool is(std::string_view other) const { return other == name; }
};

inline constexpr auto known_file_systems = std::to_array<FileSystem>({
    {"ext4", false, 0xEF53}, // also ext2 and ext3
    {"xfs", false, 0x58465342},
    {"tmpfs", false, 0x01021994},
    {"ramfs", false, 0x858458F6},
    {"ufs", false, 0x00011954},
    {"hfs", false, 0x482B},
    {"btrfs", true, 0x9123683E},
    {"zfs", true, 0x2FC12FC1},
    {"bcachefs", true, 0xCA451A4E},
    {"f2fs", true, 0xF2F52010},
    {"nilfs2", true, 0x3434},
    {"apfs", true, 0x42535041},
    {"overlay", std::nullopt, 0x794C7630},
    {"nfs", std::nullopt, 0x6969},
    {"smb", std::nullopt, 0xFE534D42},
    {"ceph", std::nullopt, 0x00C36400},
    {"fuse", std::nullopt, 0x65735546},
    {"9p", std::nullopt, 0x01021997},
});

constexpr FileSystem file_system_by_magic(std::uint32_t magic) {
    for (const FileSystem& known : known_file_systems)
        if (known.linux_magic == magic)
            return known;
    return {};
}

constexpr FileSystem file_system_by_name(std::string_view name) {
    for (const FileSystem& known : known_file_systems)
        if (known.is(name))
            return known;
    return {};
}

} // namespace waltune::segment::model
