// Tells from one session's commits whether a flush costs too little for early release to pay.
//
// Publishing a commit takes work, and dependents end in order, each after a sleep. That is cheap
// beside a real flush, but halves a hot row's throughput with fsync = off or on tmpfs.
#pragma once

#include <algorithm>
#include <cstdint>

namespace waltune::release {

class FreeFlushes {
public:
    // A slow device makes every commit slow, while a busy CPU leaves some of them fast.
    // A commit that met another's row has more to lose, and counts for more.
    void commit_took(std::uint64_t ns, bool contended) {
        if (ns < free_ns) {
            slow_in_a_row_ = 0;
            evidence_ = std::min(evidence_ + (contended ? contended_weight : 1), enough);
        } else if (++slow_in_a_row_ == long_run) {
            slow_in_a_row_ = evidence_ = 0;
        }
    }

    [[nodiscard]] bool prevail() const { return evidence_ == enough; }

private:
    static constexpr std::uint64_t free_ns = 40'000;
    static constexpr int enough = 96;
    static constexpr int contended_weight = 8;
    static constexpr int long_run = 12;

    int evidence_ = 0; // since the last long run of slow commits
    int slow_in_a_row_ = 0;
};

} // namespace waltune::release
