// When a fetch writes a record, and how many values that record covers in advance.
#pragma once

#include <cstdint>

namespace waltune::sequence {

// A sequence as a fetch finds it.
struct Position {
    std::int64_t last_value;
    std::int64_t increment;
    std::int64_t limit; // MAXVALUE, or MINVALUE if descending
    std::int64_t count; // the steps that this fetch takes
};

// The size of the batch that a sequence is using, and of the one that it would log now.
struct Batches {
    std::int64_t present = 0;
    std::int64_t next = 0;
};

std::uint64_t steps_to_limit(const Position& position);

// `steps` must not lead past the limit.
std::int64_t value_after(const Position& position, std::int64_t steps);

// The most values to log beyond this fetch: `prelog`, but only a share of those that remain, so
// that no number of crashes can exhaust a sequence or make it cycle.
std::int64_t batch_size(const Position& position, std::int64_t prelog);

// Whether a batch with `left` values unused is low enough to log the next one.
bool is_running_low(std::int64_t left, std::int64_t batch);

} // namespace waltune::sequence
