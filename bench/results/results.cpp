#include "results/results.hpp"

namespace bench {

std::string compiler_flags(const Build& build) {
    Strings flags = split(build.cflags, ' ');
    std::erase_if(flags, [](const std::string& flag) {
        return flag.empty() || flag.starts_with("-W") || contains(flag, "/");
    });
    return join(flags, " ");
}

bool has_assertions(const Build& build) { return contains(build.configure, "--enable-cassert"); }

bool is_unoptimised(const Build& build) {
    std::string level;
    for (const std::string& flag : split(build.cflags, ' '))
        if (flag.starts_with("-O"))
            level = flag;
    return level == "-O0" || level == "-Og";
}

} // namespace bench
