// Tells from one session's commits whether a flush costs too little for early release to pay.
//
// Dependents end in the order of their commits, each after a sleep. That is cheap beside a real
// flush, but halves a hot row's throughput with fsync = off or on tmpfs.
#pragma once

#include <algorithm>
#include <cstdint>

namespace waltune::release {

class FreeFlushes {
public:
    // A slow device makes every commit slow, while a busy CPU leaves some of them fast.
    void commit_took(std::uint64_t ns) {
        const bool fast = ns < free_ns;
        slow_in_a_row_ = fast ? 0 : std::min(slow_in_a_row_ + 1, enough);
        fast_ = slow_in_a_row_ == enough ? 0 : std::min(fast_ + (fast ? 1 : 0), enough);
    }

    [[nodiscard]] bool prevail() const { return fast_ == enough; }

private:
    static constexpr std::uint64_t free_ns = 40'000;
    static constexpr int enough = 12;

    int fast_ = 0; // since the last long run of slow commits
    int slow_in_a_row_ = 0;
};

} // namespace waltune::release
