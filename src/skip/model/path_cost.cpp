#include "skip/model/path_cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace waltune::skip {
namespace {

constexpr double remembered_rounds = 20;
// A commit counts as at most this many usual ones, so that one stall does little, however long it
// is. Stalls that recur are part of the price.
constexpr double longest_stall = 5;
constexpr double longest_recurring_stall = 20;

constexpr double sudden_fall = 3;
constexpr double young = 3;
constexpr double least_ms = 1e-6;
constexpr double most_ms = 1e7;

} // namespace

std::size_t size_class(const Work& work) {
    return std::min<std::size_t>(std::bit_width(static_cast<std::uint64_t>(work.pages)),
                                 size_classes - 1);
}

void PathCost::learn(const Work& work, double ms, Span span) {
    const double estimate = prices_.of(work);
    ms = std::clamp(ms, least_ms, most_ms);
    if (samples_ > 0 && ms > longest_stall * estimate) {
        // One stall holds up every commit that is under way.
        if (span.began <= stalled_at_)
            return;
        const bool recurring =
            stalled_at_ > 0 && span.round - stalled_in_round_ < 2 * remembered_rounds;
        stalled_at_ = span.ended;
        stalled_in_round_ = span.round;
        ms = std::min(ms, (recurring ? longest_recurring_stall : longest_stall) * estimate);
    }

    Size& size = sizes_[size_class(work)];
    // Nothing makes a commit fast by accident: what was learned was a stall, or no longer holds.
    if (ms * sudden_fall < estimate && size.weight < young)
        size.weight = 0;
    size.weight = 1 + (size.weight * std::exp((size.timed_at - span.round) / remembered_rounds));
    size.timed_at = span.round;
    size.samples++;

    // The first sample only sets the scale of the guess.
    const double target = std::lerp(estimate, ms, 1 / size.weight);
    if (samples_++ > 0) {
        const Prices old = prices_;
        const auto correction = [&](double part_ms) {
            return std::pow(target / estimate, part_ms / estimate);
        };
        prices_.fixed *= correction(old.fixed);
        prices_.per_fork *= correction(old.per_fork * work.forks);
        prices_.per_page *= correction(old.per_page * work.pages);
    }
    const double rest = target / prices_.of(work);
    for (double* price : {&prices_.fixed, &prices_.per_fork, &prices_.per_page})
        *price = std::clamp(*price * rest, least_ms, most_ms);
}

} // namespace waltune::skip
