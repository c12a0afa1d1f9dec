#include "sequence/stats.hpp"

#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "pg/timing.hpp"
#include "sequence/patches.hpp"

namespace waltune::sequence {

WALTUNE_SQL_FUNCTION(waltune_stat_sequence) {
    pg::require_preloaded("waltune.stat_sequence");
    pg::RowSet rows(fcinfo);
    const auto totals = counters.totals();

    rows.add(fetch_patch.if_present(totals[Counter::fetches]),
             fetch_patch.if_present(totals[Counter::records]),
             fetch_patch.if_present(totals[Counter::early_records]),
             fetch_patch.if_present(totals[Counter::commits_waited]),
             fetch_patch.if_present(pg::tracked_ms(totals[Counter::wait_ns])),
             pg::Time{totals.reset_at});
    return pg::RowSet::done();
}

} // namespace waltune::sequence
