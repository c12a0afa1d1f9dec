// What stalls add to a path's cost when they keep coming, as they do on the WAL path for as long as
// each new segment has to be zero-filled. A stall counts only as far as the one before it, so a
// single one, however long, counts for nothing.
#pragma once

#include <algorithm>

namespace waltune::skip {

class Stalls {
public:
    // A commit that should take `usual_ms` was timed, while `overlap` commits were under way.
    void commit_timed(double usual_ms, double overlap) {
        usual_ms_ += usual_ms;
        prior_ms_ = prior_commits * overlap * usual_ms;
    }

    void stall_began(double excess_ms) {
        earlier_stall_ms_ = latest_stall_ms_;
        latest_stall_ms_ = excess_ms;
    }

    // For each commit that the latest stall held up.
    void commit_stalled(double usual_ms, double excess_ms) {
        stalled_ms_ += std::min({excess_ms, earlier_stall_ms_, longest_stall * usual_ms});
    }

    void age(double overlap) {
        const double kept = 1 - (1 / (remembered_commits * overlap));
        usual_ms_ *= kept;
        stalled_ms_ *= kept;
        latest_stall_ms_ *= kept;
    }

    // The mean time of a commit over its usual time.
    [[nodiscard]] double factor() const {
        return stalled_ms_ > 0 ? 1 + (stalled_ms_ / (usual_ms_ + prior_ms_)) : 1;
    }

private:
    static constexpr double remembered_commits = 256;
    // Imagined commits without a stall: as the real ones are forgotten, the factor returns to one.
    static constexpr double prior_commits = 4;
    static constexpr double longest_stall = 20; // in commits

    double usual_ms_ = 0;
    double prior_ms_ = 0;
    double stalled_ms_ = 0;
    double latest_stall_ms_ = 0;
    double earlier_stall_ms_ = 0;
};

} // namespace waltune::skip
