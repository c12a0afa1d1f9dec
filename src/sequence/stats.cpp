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
    // Without the patch, no fetch can be seen.
    const auto seen = [](auto value) {
        return fetch_patch.present() ? pg::Field(value) : pg::Field(std::nullopt);
    };
    rows.add(seen(totals[Counter::fetches]), seen(totals[Counter::records]),
             seen(totals[Counter::early_records]), seen(totals[Counter::commits_waited]),
             seen(pg::tracked_ms(totals[Counter::wait_ns])), pg::Time{totals.reset_at});
    return pg::RowSet::done();
}

} // namespace waltune::sequence
