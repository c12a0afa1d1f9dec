#include "skip/statistics.hpp"

#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "pg/timing.hpp"
#include "skip/patches.hpp"

namespace waltune::skip {

pg::Counters<Count> counters;

void start_counting() {
    counters.request("skip", "pg_waltune skip counters");
    if (BufferSearchApi* api = sync_patch.api())
        api->search_hook = [](bool scanned) {
            counters.add(scanned ? Count::sync_scans : Count::sync_scans_avoided);
        };
    if (BufferSearchApi* api = drop_patch.api())
        api->search_hook = [](bool scanned) {
            counters.add(scanned ? Count::drop_scans : Count::drop_scans_avoided);
        };
}

WALTUNE_SQL_FUNCTION(waltune_stat_skip) {
    pg::require_preloaded("waltune.stat_skip");
    pg::RowSet rows(fcinfo);
    const auto totals = counters.totals();
    const auto count = [&totals](const pg::PatchInfo& patch, Count counter) {
        return patch.present() ? std::optional(totals[counter]) : std::nullopt;
    };
    const auto time = [&totals](Count counter) {
        return choice_patch.present() ? std::optional(pg::to_ms(totals[counter])) : std::nullopt;
    };

    rows.add(count(choice_patch, Count::commits), count(choice_patch, Count::exploring_commits),
             count(choice_patch, Count::wal_files), count(choice_patch, Count::wal_pages),
             time(Count::wal_ns), count(choice_patch, Count::fsync_files),
             count(choice_patch, Count::fsync_pages), time(Count::fsync_ns),
             count(choice_patch, Count::truncated_files), count(sync_patch, Count::sync_scans),
             count(sync_patch, Count::sync_scans_avoided), count(drop_patch, Count::drop_scans),
             count(drop_patch, Count::drop_scans_avoided), pg::Time{totals.reset_at});
    return pg::RowSet::done();
}

} // namespace waltune::skip
