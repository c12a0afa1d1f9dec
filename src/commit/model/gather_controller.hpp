// Decides whether the next WAL flush waits for more committers, and for how long at most.
//
// Clients that commit in a loop fall into two groups that take turns, so that each commit waits for
// two flushes. Holding a flush until the group just released is back merges them, which pays if
// they are back in less time than a flush takes. Whether they are depends on think time, CPUs and
// lock conflicts, so the controller measures it: now and then it runs a challenger policy for a few
// flushes, and compares its commit rate with that of the flushes just before.
#pragma once

#include <cstdint>

namespace waltune::commit {

struct FinishedFlush {
    std::uint64_t now_ns;
    std::uint64_t flush_ns; // 0 if someone else had done the work
    std::uint32_t released;
    std::uint32_t waiting;  // left for the next flush
    std::uint32_t regulars; // among the released and the waiting; see Regularity
};

// Flush once this many regulars wait, or after the timeout. No regulars means at once.
struct GatherPlan {
    std::uint32_t regulars = 0;
    std::uint64_t timeout_ns = 0;
};

class GatherController {
public:
    GatherPlan plan_after(const FinishedFlush& flush);

    // The longest that anyone is worth waiting for.
    std::uint64_t patience_ns() const;

    // Apart from trials.
    bool gathering() const { return incumbent_ != eager; }

private:
    // A policy is not to gather at all, or the timeout: 1 is the patience, 2 half of it, and so on.
    using Policy = int;
    static constexpr Policy eager = 0;
    static constexpr Policy longest = 1;
    static constexpr Policy shortest = 5;

    // A run of flushes under one policy. The first, which the previous policy shaped, is left out.
    struct Slice {
        std::uint64_t began_ns = 0;
        std::uint32_t flushes = 0;
        std::uint64_t released = 0;
    };

    void learn(const FinishedFlush& flush);
    bool regulars_prevail() const;
    void stand_down();
    void finish_slice(std::uint64_t now_ns);
    void judge_trial(double rate, std::uint64_t now_ns);
    Policy next_challenger();
    Policy policy() const { return in_trial_ ? challenger_ : incumbent_; }

    // Moving averages over flushes.
    double flush_ns_ = 0;
    double regulars_ = 0;
    double committers_ = 0;

    std::uint64_t last_flush_ns_ = 0;
    Slice slice_;
    Policy incumbent_ = eager;
    double incumbent_rate_ = 0;

    Policy challenger_ = eager;
    bool in_trial_ = false;
    int wins_ = 0;
    unsigned turn_ = 0;
    std::uint64_t rest_ns_ = 0;
    std::uint64_t next_trial_ns_ = 0;
};

} // namespace waltune::commit
