#include "skip/stats.hpp"

#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "pg/timing.hpp"
#include "skip/patches.hpp"

namespace waltune::skip {

constinit pg::Counters<Counter> counters;

void start_counting() {
    counters.request("skip", "pg_waltune skip counters");
    if (BufferSearchApi* api = sync_patch.api())
        api->search_hook = [](bool scanned) {
            counters.add(scanned ? Counter::sync_scans : Counter::sync_scans_avoided);
        };
    if (BufferSearchApi* api = drop_patch.api())
        api->search_hook = [](bool scanned) {
            counters.add(scanned ? Counter::drop_scans : Counter::drop_scans_avoided);
        };
}

WALTUNE_SQL_FUNCTION(waltune_stat_skip) {
    pg::require_preloaded("waltune.stat_skip");
    pg::RowSet rows(fcinfo);
    const auto totals = counters.totals();
    const auto count = [&totals](const pg::PatchInfo& patch, Counter counter) {
        return patch.present() ? std::optional(totals[counter]) : std::nullopt;
    };
    const auto time = [&totals](Counter counter) {
        return choice_patch.present() ? std::optional(pg::to_ms(totals[counter])) : std::nullopt;
    };

    rows.add(count(choice_patch, Counter::commits), count(choice_patch, Counter::exploring_commits),
             count(choice_patch, Counter::wal_files), count(choice_patch, Counter::wal_pages),
             time(Counter::wal_ns), count(choice_patch, Counter::fsync_files),
             count(choice_patch, Counter::fsync_pages), time(Counter::fsync_ns),
             count(choice_patch, Counter::truncated_files), count(sync_patch, Counter::sync_scans),
             count(sync_patch, Counter::sync_scans_avoided), count(drop_patch, Counter::drop_scans),
             count(drop_patch, Counter::drop_scans_avoided), pg::Time{totals.reset_at});
    return pg::RowSet::done();
}

} // namespace waltune::skip
