#include "commit/flush_stats.hpp"

#include "commit/model/buckets.hpp"
#include "pg/counters.hpp"
#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "pg/timing.hpp"

namespace waltune::commit {
namespace {

using core::queue_patch;
using core::report_patch;

enum class Count : std::uint8_t {
    commits,
    other_requests,
    flushes,
    sleeps,
    flush_ns,
    wait_ns,
    gathers,
    gather_timeouts,
    gather_ns,
    first_size_bucket,
    first_wait_bucket = first_size_bucket + group_size_buckets.count,
    count = first_wait_bucket + wait_ns_buckets.count
};

constexpr Count bucket(Count first, std::size_t index) {
    return static_cast<Count>(static_cast<std::size_t>(first) + index);
}

pg::Counters<Count> counters;
using Totals = pg::Counters<Count>::Totals;

void assign_timing(bool on) {
    if (auto* api = report_patch.api())
        api->track_timing = on;
}

struct Histogram {
    const char* measure;
    Buckets buckets;
    Count first;
    double unit; // one of the view's units, in the buckets'
    bool being_collected;
};

void add_rows(pg::RowSet& rows, const Histogram& histogram, const Totals& totals) {
    const Buckets& buckets = histogram.buckets;
    bool collected = histogram.being_collected;
    for (std::size_t i = 0; i < buckets.count; i++)
        collected = collected || totals[bucket(histogram.first, i)] > 0;

    const auto shown = [&](std::uint64_t bound) {
        return static_cast<double>(bound) / histogram.unit;
    };
    for (std::size_t i = 0; i < buckets.count; i++) {
        const std::optional<std::uint64_t> high = buckets.high(i);
        rows.add(histogram.measure, shown(buckets.low(i)),
                 high.has_value() ? std::optional(shown(*high)) : std::nullopt,
                 collected ? std::optional(totals[bucket(histogram.first, i)]) : std::nullopt,
                 pg::Time{totals.reset_at});
    }
}

} // namespace

void init_flush_stats() {
    counters.request("commit", "pg_waltune flushes");
    pg::follow_track_timing(assign_timing);
}

void count_request(const core::FlushReport* report) {
    counters.add(report->is_commit ? Count::commits : Count::other_requests);
    if (report->flushed)
        counters.add(Count::flushes);
    if (report->sleeps > 0)
        counters.add(Count::sleeps, report->sleeps);
    if (!report->timed)
        return;
    counters.add(Count::flush_ns, report->flush_ns);
    counters.add(Count::wait_ns, report->total_ns);
    if (report->is_commit)
        counters.add(bucket(Count::first_wait_bucket, wait_ns_buckets.index_of(report->total_ns)));
}

void count_group(const core::FlushGroup* group) {
    counters.add(bucket(Count::first_size_bucket, group_size_buckets.index_of(group->size)));
    if (!group->gathered)
        return;
    counters.add(Count::gathers);
    counters.add(Count::gather_timeouts, group->timed_out ? 1 : 0);
    counters.add(Count::gather_ns, group->gather_ns);
}

WALTUNE_SQL_FUNCTION(waltune_stat_flush) {
    pg::require_preloaded("waltune.stat_flush");
    pg::RowSet rows(fcinfo);
    const Totals totals = counters.totals();
    const auto from = []<typename T>(const pg::PatchInfo& patch, T value) {
        return patch.present() ? std::optional<T>(value) : std::nullopt;
    };

    rows.add(from(report_patch, totals[Count::commits] + totals[Count::other_requests]),
             from(report_patch, totals[Count::commits]), from(report_patch, totals[Count::flushes]),
             from(report_patch, totals[Count::sleeps]),
             from(report_patch, pg::tracked_ms(totals[Count::flush_ns])),
             from(report_patch, pg::tracked_ms(totals[Count::wait_ns])),
             from(queue_patch, totals[Count::gathers]),
             from(queue_patch, totals[Count::gather_timeouts]),
             from(queue_patch, pg::to_ms(totals[Count::gather_ns])), pg::Time{totals.reset_at});
    return pg::RowSet::done();
}

WALTUNE_SQL_FUNCTION(waltune_stat_flush_histogram) {
    pg::require_preloaded("waltune.stat_flush_histogram");
    pg::RowSet rows(fcinfo);
    const Totals totals = counters.totals();

    add_rows(rows,
             {.measure = "group_size",
              .buckets = group_size_buckets,
              .first = Count::first_size_bucket,
              .unit = 1,
              .being_collected = queue_patch.present() && queue_patch.api()->enabled},
             totals);
    add_rows(rows,
             {.measure = "wait_time",
              .buckets = wait_ns_buckets,
              .first = Count::first_wait_bucket,
              .unit = 1e6,
              .being_collected = report_patch.present() && pg::track_timing.is_on()},
             totals);
    return pg::RowSet::done();
}

} // namespace waltune::commit
