#include "results/results.hpp"

namespace bench {

double sum_of(const Figures& figures) {
    double sum = 0;
    for (const auto& [key, value] : figures)
        sum += value;
    return sum;
}

double value_or_zero(const Figures& figures, const std::string& key) {
    const auto found = figures.find(key);
    return found == figures.end() ? 0 : found->second;
}

void scale(Figures& figures, double factor) {
    for (auto& [key, value] : figures)
        value *= factor;
}

std::vector<const Run*> finished_runs(const std::vector<Run>& runs, const Cell& cell,
                                      const std::string& arm) {
    std::vector<const Run*> found;
    for (const Run& run : runs)
        if (run.cell == cell && run.arm == arm && run.failure.empty())
            found.push_back(&run);
    return found;
}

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

std::string parent_arm(const Results& results, const std::string& arm) {
    const auto origin_of = [&](const std::string& name) {
        const auto found = results.environment.builds.find(name);
        return found == results.environment.builds.end() ? "" : found->second.origin;
    };
    std::string parent;
    for (const Arm& other : results.experiment.arms)
        if (origin_of(arm).starts_with(origin_of(other.name) + " + ") &&
            origin_of(other.name).size() > origin_of(parent).size())
            parent = other.name;
    return parent;
}

} // namespace bench
