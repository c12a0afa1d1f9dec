// The counters behind waltune.stat_segments.
#pragma once

#include "segment/patches.hpp"

extern "C" {
#include "datatype/timestamp.h"
}

namespace waltune::segment {

enum class Counter : std::uint8_t {
    finished,
    made_ahead,
    made_in_commit,
    missed, // as made_in_commit, but only since waltune.spare_segments last changed
    made_elsewhere,
    recycled,
    removed,
    failures,
    stall_us,
    ahead_us,
    cache_drops,
    cache_drop_us,
    count
};

void request_stats();

// Both are safe in a critical section.
void count(Counter counter, std::uint64_t amount = 1);
void count_event(Event event, std::uint64_t microseconds);

struct Totals {
    std::array<std::int64_t, static_cast<std::size_t>(Counter::count)> values{};
    TimestampTz reset_at = 0;

    std::int64_t operator[](Counter counter) const {
        return values[static_cast<std::size_t>(counter)];
    }
    double ms(Counter microseconds) const {
        return static_cast<double>((*this)[microseconds]) / 1000;
    }
};

void forget_misses();

// All 0 without the patch for events. Needs preloading.
Totals totals();

} // namespace waltune::segment
