#include "commit/model/gather_controller.hpp"

#include <algorithm>
#include <array>

namespace waltune::commit {
namespace {

constexpr std::uint64_t ms = 1'000'000;

constexpr std::uint64_t most_patience_ns = 50 * ms;
constexpr std::uint64_t least_slice_ns = 5 * ms;
// A gap between flushes that says the clients were away, and nothing about the policy.
constexpr std::uint64_t idle_ns = 250 * ms;

// The rest between trials doubles while challengers lose. The longest leaves time to stop
// gathering within a second.
constexpr std::uint64_t least_rest_ns = 20 * ms;
constexpr std::uint64_t most_rest_ns = 500 * ms;

constexpr int wins_to_take_over = 3;
// Gathering adds latency for some, so it must earn its place; a draw goes to flushing at once.
constexpr double margin = 1.03;

void blend(double& average, double sample, double weight) {
    average += (sample - average) * weight;
}

} // namespace

std::uint64_t GatherController::patience_ns() const {
    return std::min(static_cast<std::uint64_t>(flush_ns_), most_patience_ns);
}

GatherPlan GatherController::plan_after(const FinishedFlush& flush) {
    learn(flush);
    // Unsigned, so a clock that went back counts as a gap too.
    const bool was_idle = flush.now_ns - last_flush_ns_ > idle_ns + flush.flush_ns;
    last_flush_ns_ = flush.now_ns;

    if (was_idle)
        next_trial_ns_ = rest_ns_ = turn_ = 0;
    if (was_idle || !regulars_prevail()) {
        stand_down();
        return {};
    }

    if (slice_.began_ns == 0) {
        slice_.began_ns = flush.now_ns;
    } else {
        slice_.flushes++;
        slice_.released += flush.released;
        // An even number, because two groups that take turns can differ in size.
        if (slice_.flushes % 2 == 0 && flush.now_ns - slice_.began_ns >= least_slice_ns)
            finish_slice(flush.now_ns);
    }

    if (policy() == eager || flush.regulars < 2)
        return {};
    return {.regulars = flush.regulars, .timeout_ns = patience_ns() >> (policy() - longest)};
}

void GatherController::learn(const FinishedFlush& flush) {
    const auto took = static_cast<double>(flush.flush_ns);
    // One flush that had to create a segment says little about the next.
    if (flush_ns_ == 0)
        flush_ns_ = took;
    else if (took > 0)
        blend(flush_ns_, std::min(took, 2 * flush_ns_), 1.0 / 8);
    blend(regulars_, flush.regulars, 1.0 / 16);
    blend(committers_, static_cast<double>(flush.released) + flush.waiting, 1.0 / 16);
}

// Otherwise even a trial would delay the many for the sake of a few.
bool GatherController::regulars_prevail() const {
    return regulars_ > 1.25 && regulars_ > 0.6 * committers_;
}

void GatherController::stand_down() {
    incumbent_ = eager;
    in_trial_ = false;
    wins_ = 0;
    slice_ = {};
}

void GatherController::finish_slice(std::uint64_t now_ns) {
    const double rate =
        static_cast<double>(slice_.released) / static_cast<double>(now_ns - slice_.began_ns);
    slice_ = {};

    if (in_trial_) {
        in_trial_ = false;
        judge_trial(rate, now_ns);
    } else if (now_ns >= next_trial_ns_) {
        incumbent_rate_ = rate;
        if (wins_ == 0)
            challenger_ = next_challenger();
        in_trial_ = true;
    }
}

void GatherController::judge_trial(double rate, std::uint64_t now_ns) {
    const double to_beat =
        challenger_ == eager ? incumbent_rate_ / margin : incumbent_rate_ * margin;
    if (rate > to_beat) {
        if (++wins_ < wins_to_take_over) {
            // Something may have changed: if this challenger falls short, look again soon.
            if (challenger_ == eager)
                rest_ns_ /= 4;
            return;
        }
        incumbent_ = challenger_;
        rest_ns_ = 0;
    }
    wins_ = 0;

    // Another timeout is tried straight after flushing at once, so that one rest serves both.
    if (gathering() && challenger_ == eager)
        return;
    rest_ns_ = std::clamp(2 * rest_ns_, least_rest_ns, most_rest_ns);
    next_trial_ns_ = now_ns + rest_ns_;
}

GatherController::Policy GatherController::next_challenger() {
    if (!gathering()) {
        constexpr std::array<Policy, 4> timeouts{longest, longest + 2, longest, longest + 1};
        return timeouts[turn_++ % timeouts.size()];
    }
    if (challenger_ != eager)
        return eager;
    const bool shorter = incumbent_ == longest || (incumbent_ != shortest && turn_++ % 2 == 0);
    return shorter ? incumbent_ + 1 : incumbent_ - 1;
}

} // namespace waltune::commit
