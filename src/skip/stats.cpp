#include "skip/stats.hpp"

#include "pg/hook.hpp"
#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "pg/timing.hpp"
#include "skip/patches.hpp"

namespace waltune::skip {

constinit pg::Counters<Counter> counters;

namespace {

void count_sync(bool scanned) {
    counters.add(scanned ? Counter::sync_scans : Counter::sync_scans_avoided);
}

void count_drop(bool scanned) {
    counters.add(scanned ? Counter::drop_scans : Counter::drop_scans_avoided);
}

} // namespace

void start_counting() {
    counters.request("skip", "pg_waltune skip counters");
    if (FastSyncApi* api = sync_patch.api())
        pg::chain<count_sync>(api->search_hook);
    if (FastDropApi* api = drop_patch.api())
        pg::chain<count_drop>(api->search_hook);
}

WALTUNE_SQL_FUNCTION(waltune_stat_skip) {
    pg::require_preloaded("waltune.stat_skip");
    pg::RowSet rows(fcinfo);
    const auto totals = counters.totals();

    rows.add(choice_patch.if_present(totals[Counter::commits]),
             choice_patch.if_present(totals[Counter::exploring_commits]),
             choice_patch.if_present(totals[Counter::wal_files]),
             choice_patch.if_present(totals[Counter::wal_pages]),
             choice_patch.if_present(pg::to_ms(totals[Counter::wal_ns])),
             choice_patch.if_present(totals[Counter::fsync_files]),
             choice_patch.if_present(totals[Counter::fsync_pages]),
             choice_patch.if_present(pg::to_ms(totals[Counter::fsync_ns])),
             choice_patch.if_present(totals[Counter::truncated_files]),
             sync_patch.if_present(totals[Counter::sync_scans]),
             sync_patch.if_present(totals[Counter::sync_scans_avoided]),
             drop_patch.if_present(totals[Counter::drop_scans]),
             drop_patch.if_present(totals[Counter::drop_scans_avoided]), pg::Time{totals.reset_at});
    return pg::RowSet::done();
}

} // namespace waltune::skip
