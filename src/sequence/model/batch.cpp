#include "sequence/model/batch.hpp"

#include <algorithm>

namespace waltune::sequence {
namespace {

constexpr std::uint64_t crash_skips_one_in = 4;

} // namespace

// Unsigned, because the ends of bigint are further apart than a bigint can say.
std::uint64_t steps_to_limit(const Position& position) {
    const auto last = static_cast<std::uint64_t>(position.last_value);
    const auto limit = static_cast<std::uint64_t>(position.limit);
    const auto increment = static_cast<std::uint64_t>(position.increment);
    if (position.increment > 0)
        return position.last_value < position.limit ? (limit - last) / increment : 0;
    return position.last_value > position.limit ? (last - limit) / -increment : 0;
}

std::int64_t value_after(const Position& position, std::int64_t steps) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(position.last_value) +
                                     static_cast<std::uint64_t>(steps) *
                                         static_cast<std::uint64_t>(position.increment));
}

std::int64_t batch_size(const Position& position, std::int64_t prelog) {
    const std::uint64_t steps = steps_to_limit(position);
    const std::uint64_t remaining =
        steps - std::min(steps, static_cast<std::uint64_t>(position.count));
    return std::min(prelog, static_cast<std::int64_t>(remaining / crash_skips_one_in));
}

bool is_running_low(std::int64_t left, std::int64_t batch) { return left < batch / 2; }

} // namespace waltune::sequence
