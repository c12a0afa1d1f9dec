#include "support/programs.hpp"

#include <map>

#include "support/error.hpp"
#include "support/files.hpp"

namespace bench {

std::string search_path() {
    const char* path = std::getenv("PATH");
    return path != nullptr ? path : "/usr/bin:/bin";
}

std::string find_program(const std::string& name) {
    for (const std::string& folder : split(search_path(), ':'))
        if (std::string path = fmt::format("{}/{}", folder, name); is_executable(path))
            return path;
    return "";
}

void require_program(const std::string& name) {
    static const std::map<std::string, std::string> packages = {
        {"gnuplot", "gnuplot-nox"}, {"ninja", "ninja-build"}, {"perf", "linux-perf"}};
    if (!contains(name, "/") && find_program(name).empty())
        fail("the program {} is not installed\nOn Debian, run: sudo apt-get install {}", name,
             packages.contains(name) ? packages.at(name) : name);
}

} // namespace bench
