// Which segments the worker makes, how fast, and when it holds back.
#pragma once

#include <algorithm>
#include <cstdint>

namespace waltune::segment::model {

inline constexpr std::uint64_t megabyte = 1 << 20;

// The segments that should exist, by number.
struct Window {
    std::uint64_t writing; // missing after a switch, until something is written to it
    std::uint64_t wanted;  // the last that the setting asks for
    std::uint64_t allowed; // the last within max_wal_size
    std::uint64_t cushion;

    constexpr std::uint64_t last() const { return std::min(wanted, allowed); }
    // Those up to this one are kept for bursts, and so made at full speed.
    constexpr std::uint64_t last_urgent() const { return writing + cushion; }
};

// `oldest` holds the redo pointer of the last checkpoint that has cleaned up. The limit is the one
// up to which that checkpoint would recycle.
constexpr Window window(std::uint64_t writing, std::uint64_t oldest, int spares,
                        std::uint64_t max_wal_bytes, std::uint64_t segment_bytes) {
    // Half of the spares, but a large setting must not keep the disk from commits for long.
    const std::uint64_t largest_cushion =
        std::max<std::uint64_t>(128 * megabyte / segment_bytes, 1);
    return {writing, writing + spares, oldest + max_wal_bytes / segment_bytes - 1,
            std::min<std::uint64_t>((spares + 1) / 2, largest_cushion)};
}

// The free space that spares and the probe leave alone, so that neither is what fills a disk: a
// commit may need a segment at the same moment, and tables often share the file system.
constexpr std::uint64_t reserved_bytes(std::uint64_t segment_bytes) {
    return std::max(3 * segment_bytes, 32 * megabyte);
}

// The free space that it takes to make segment `making`. A table can grow faster than spares are
// given back, so they leave as much beyond the reserve as they hold themselves.
constexpr std::uint64_t space_for_spare(const Window& window, std::uint64_t making,
                                        std::uint64_t segment_bytes) {
    const std::uint64_t held = making > window.writing ? making - window.writing : 0;
    return reserved_bytes(segment_bytes) + (held + 1) * segment_bytes;
}

// How many spares that rule allows, given the space that is free and the spares that exist.
constexpr std::uint64_t affordable_spares(std::uint64_t free_bytes, std::uint64_t held,
                                          std::uint64_t segment_bytes) {
    const std::uint64_t usable = free_bytes - std::min(free_bytes, reserved_bytes(segment_bytes));
    return (usable / segment_bytes + held) / 2;
}

// How long until the free space needs another look, if something fills it at 1 GB/s.
constexpr std::int64_t space_check_delay_ms(std::uint64_t free_bytes) {
    return static_cast<std::int64_t>(std::clamp<std::uint64_t>(free_bytes / megabyte, 100, 60'000));
}

inline constexpr int largest_piece_bytes = megabyte;

// How much of segment `making` to write at once. A commit's flush may have to wait for one piece,
// but on a disk with a long round trip small pieces cannot keep up.
constexpr int piece_bytes(const Window& window, std::uint64_t making) {
    return making <= window.last_urgent() ? largest_piece_bytes : largest_piece_bytes / 4;
}

// How long to leave the disk to the commits after a write that kept it for `busy_ns`, while making
// segment `making`. The pause shrinks as writing comes closer, so the worker settles at the
// slowest pace that keeps up.
constexpr std::uint64_t pause_ns(std::uint64_t busy_ns, const Window& window,
                                 std::uint64_t making) {
    constexpr std::uint64_t longest_ratio = 8;
    constexpr std::uint64_t longest_ns = 100'000'000;

    if (making <= window.last_urgent() || window.cushion == 0)
        return 0;
    const std::uint64_t lead = std::min(making - window.last_urgent(), window.cushion);
    return std::min(busy_ns * longest_ratio * lead / window.cushion, longest_ns);
}

// The wait before another attempt, after `failures` in a row.
constexpr std::int64_t retry_delay_ms(int failures) {
    constexpr int most_doublings = 6;
    return std::int64_t{500} << std::clamp(failures - 1, 0, most_doublings);
}

} // namespace waltune::segment::model
