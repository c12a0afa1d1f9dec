#include "segment/stats.hpp"

#include "pg/counters.hpp"
#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "segment/wal_files.hpp"

namespace waltune::segment {
namespace {

// Events come a few times a segment, so all processes share one set.
struct Stats {
    std::array<std::atomic<std::uint64_t>, static_cast<std::size_t>(Counter::count)> values;
    std::atomic<TimestampTz> reset_at = pg::current_timestamp();
};

Stats* stats = nullptr;

void reset(void*) {
    for (std::atomic<std::uint64_t>& value : stats->values)
        value = 0;
    stats->reset_at = pg::current_timestamp();
}

// Whoever writes WAL does so in a critical section, holding the lock that every commit needs.
// Checkpoints, recovery and the WAL receiver make their files outside one.
bool commits_are_waiting() { return CritSectionCount > 0; }

std::optional<std::int32_t> segments_ready() {
    if (RecoveryInProgress())
        return std::nullopt;
    const XLogSegNo next = inserting_segment() + 1;
    return static_cast<std::int32_t>(first_missing_segment(next, PG_UINT64_MAX) - next);
}

} // namespace

void request_stats() {
    pg::request_shared("pg_waltune segment counters", stats);
    pg::add_resetter({"segment", reset});
}

void count(Counter counter, std::uint64_t amount) {
    stats->values[static_cast<std::size_t>(counter)].fetch_add(amount, std::memory_order_relaxed);
}

void count_event(Event event, std::uint64_t microseconds) {
    switch (event) {
    case Event::created:
        count(commits_are_waiting() ? Counter::made_in_commit : Counter::made_elsewhere);
        if (commits_are_waiting())
            count(Counter::missed);
        [[fallthrough]];
    case Event::awaited:
        if (commits_are_waiting())
            count(Counter::stall_us, microseconds);
        break;
    case Event::finished:
        count(Counter::finished);
        break;
    case Event::recycled:
        count(Counter::recycled);
        break;
    case Event::removed:
        count(Counter::removed);
        break;
    case Event::uncached:
        count(Counter::cache_drops);
        count(Counter::cache_drop_us, microseconds);
        break;
    case Event::cleaned_up:
        break;
    }
}

void forget_misses() { stats->values[static_cast<std::size_t>(Counter::missed)] = 0; }

Totals totals() {
    Totals totals{.reset_at = stats->reset_at};
    for (std::size_t i = 0; i < totals.values.size(); i++)
        totals.values[i] = static_cast<std::int64_t>(stats->values[i].load());
    return totals;
}

WALTUNE_SQL_FUNCTION(waltune_stat_segments) {
    pg::require_preloaded("waltune.stat_segments");

    const Totals seen = totals();
    const auto number = [&](Counter counter, const pg::PatchInfo& patch = event_patch) {
        return patch.present() ? std::optional(seen[counter]) : std::nullopt;
    };
    const auto time = [&](Counter counter, const pg::PatchInfo& patch = event_patch) {
        return patch.present() ? std::optional(seen.ms(counter)) : std::nullopt;
    };
    pg::RowSet rows(fcinfo);
    rows.add(segments_ready(), number(Counter::finished), number(Counter::made_ahead, spare_patch),
             number(Counter::made_in_commit), number(Counter::made_elsewhere),
             number(Counter::recycled), number(Counter::removed),
             number(Counter::failures, spare_patch), time(Counter::stall_us),
             time(Counter::ahead_us, spare_patch), number(Counter::cache_drops, cache_patch),
             time(Counter::cache_drop_us, cache_patch), pg::Time{stats->reset_at});
    return pg::RowSet::done();
}

} // namespace waltune::segment
