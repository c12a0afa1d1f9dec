// What a WAL-logged page costs after, or outside, the commit that logs it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "skip/model/work.hpp"

namespace waltune::skip {

class LaterCosts {
public:
    // `checkpoint` is any value that changes when a checkpoint starts.
    void file_created(std::uint32_t relnumber, std::uint64_t checkpoint) {
        if (checkpoint != checkpoint_) {
            dropped_ = (1 - survival()) * past_weight;
            created_ = past_weight;
            checkpoint_ = checkpoint;
            oldest_ = relnumber;
        }
        oldest_ = std::min(oldest_, relnumber);
        created_ += 1;
    }

    // File numbers rise, so the number tells whether a checkpoint saw the file.
    void file_dropped(std::uint32_t relnumber) {
        if (relnumber >= oldest_)
            dropped_ = std::min(dropped_ + 1, created_);
    }

    void commit_ended(bool others_were_writing) {
        contention_ = std::lerp(contention_, others_were_writing ? 1.0 : 0.0, contention_gain);
    }

    // The share of new files that live until a checkpoint has to write them.
    [[nodiscard]] double survival() const { return 1 - (dropped_ / created_); }

    [[nodiscard]] double per_page(const Prices& wal, const Prices& fsync) const {
        const double delay = contention_ * delay_share * wal.per_page;
        const double checkpoint = survival() *
                                  std::lerp(idle_write_share, busy_write_share, contention_) *
                                  fsync.per_page;
        return delay + checkpoint;
    }

private:
    // About half of the time to log a page is spent writing WAL, which only one
    // process can do, and a committer who arrives waits for half of that.
    static constexpr double delay_share = 0.25;
    // A checkpoint does the writes that the fsync path would have done, but in
    // the background: they matter as far as someone else wants the device.
    static constexpr double idle_write_share = 0.05;
    static constexpr double busy_write_share = 0.25;

    static constexpr double contention_gain = 0.05;
    static constexpr double past_weight = 8; // in files

    double contention_ = 0; // the share of commits that had company
    double created_ = past_weight;
    double dropped_ = 0;
    std::uint32_t oldest_ = UINT32_MAX;
    std::uint64_t checkpoint_ = 0;
};

} // namespace waltune::skip
