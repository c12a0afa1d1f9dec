#include "segment/file_system.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#else
#include <sys/mount.h>
#include <sys/param.h>
#endif

namespace waltune::segment {
namespace {

#ifdef __linux__
// What "chattr +C" sets, and new files in the folder inherit.
bool has_no_copy_attribute(const char* folder) {
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    int flags = 0;
    const bool known = ioctl(descriptor, FS_IOC_GETFLAGS, &flags) == 0;
    close(descriptor);
    return known && (flags & FS_NOCOW_FL) != 0;
}
#endif

} // namespace

std::optional<std::uint64_t> free_bytes(const char* folder) {
    struct statvfs status {};
    // File systems without a fixed size report no blocks at all.
    if (statvfs(folder, &status) != 0 || status.f_blocks == 0)
        return std::nullopt;
    return static_cast<std::uint64_t>(status.f_bavail) * status.f_frsize;
}

model::FileSystem identify_file_system(const char* folder) {
    struct statfs status {};
    if (statfs(folder, &status) != 0)
        return {};
#ifdef __linux__
    model::FileSystem found =
        model::file_system_by_magic(static_cast<std::uint32_t>(status.f_type));
    if (found.is("btrfs") && has_no_copy_attribute(folder))
        found.copy_on_write = false;
    return found;
#else
    return model::file_system_by_name(status.f_fstypename);
#endif
}

} // namespace waltune::segment
