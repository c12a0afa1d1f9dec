// What a commit has to make durable, and what that costs.
#pragma once

#include <cstdint>

namespace waltune::skip {

// A new relation file at commit.
struct File {
    std::uint64_t pages;
    std::uint32_t tablespace;
    std::uint32_t relnumber;
    int forks;
    bool truncated; // and so synced
    bool use_wal;
};

// Some files that take the same path.
struct Work {
    double files = 0;
    double forks = 0;
    double pages = 0;

    void add(const File& file) {
        files += 1;
        forks += file.forks;
        pages += static_cast<double>(file.pages);
    }
    [[nodiscard]] bool empty() const { return files == 0; }
    bool operator==(const Work&) const = default;
};

// The price list of one path, in milliseconds.
struct Prices {
    double fixed;
    double per_fork;
    double per_page;

    [[nodiscard]] double marginal(double forks, double pages) const {
        return (per_fork * forks) + (per_page * pages);
    }
    [[nodiscard]] double of(const Work& work) const {
        return work.empty() ? 0 : fixed + marginal(work.forks, work.pages);
    }
};

} // namespace waltune::skip
