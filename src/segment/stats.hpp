// The counters behind waltune.stat_segments.
#pragma once

#include "pg/counters.hpp"
#include "segment/patches.hpp"

namespace waltune::segment {

enum class Counter : std::uint8_t {
    finished,
    made_ahead,
    made_in_commit,
    made_elsewhere,
    recycled,
    removed,
    failures,
    stall_ns,
    ahead_ns,
    cache_drops,
    cache_drop_ns,
    count
};

inline constinit pg::Counters<Counter> counters;

void request_stats();

// Safe in a critical section.
void count_event(XLogSegmentEvent event, std::uint64_t microseconds);

// As made_in_commit, but only since waltune.spare_segments last changed.
std::int64_t misses();
void forget_misses();

} // namespace waltune::segment
