// waltune.skip_costs(): what the model has learned.
#include "pg/server.hpp"

#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "skip/settings.hpp"
#include "skip/shared_model.hpp"

extern "C" {
#include "commands/tablespace.h"
}

namespace waltune::skip {
namespace {

// Until a path has been timed, its prices are only a guess at their proportions.
std::optional<double> if_timed(const PathCost& path, double ms) {
    return path.samples() > 0 ? std::optional(ms) : std::nullopt;
}

void add_row(pg::RowSet& rows, const char* tablespace, const TablespaceModel& model,
             const LaterCosts& later) {
    const PathCost& wal = model.wal();
    const PathCost& fsync = model.fsync();
    const double later_ms = later.per_page(wal.prices(), fsync.prices());
    const std::optional<std::int64_t> crossing = model.crossing_pages(later, wal_page_limit());

    rows.add(tablespace, tablespace == nullptr, static_cast<std::int64_t>(wal.samples()),
             if_timed(wal, wal.prices().fixed), if_timed(wal, wal.prices().per_fork),
             if_timed(wal, wal.prices().per_page),
             model.informed() ? std::optional(later_ms) : std::nullopt,
             static_cast<std::int64_t>(fsync.samples()), if_timed(fsync, fsync.prices().fixed),
             if_timed(fsync, fsync.prices().per_fork), if_timed(fsync, fsync.prices().per_page),
             crossing, crossing.has_value() ? std::optional(*crossing * BLCKSZ) : std::nullopt);
}

} // namespace

WALTUNE_SQL_FUNCTION(waltune_skip_costs) {
    pg::require_preloaded("waltune.skip_costs()");
    pg::RowSet rows(fcinfo);
    const CostModel& costs = copy_model();

    for (std::size_t i = 0; i < max_tablespaces; i++) {
        const CostModel::Slot& slot = costs.slot(i);
        // A free slot has no name, and neither has a tablespace that was dropped just now.
        if (const char* name = get_tablespace_name(slot.tablespace))
            add_row(rows, name, slot.model, costs.later());
    }
    const TablespaceModel& shared = costs.slot(shared_slot).model;
    if (shared.samples() > 0)
        add_row(rows, nullptr, shared, costs.later());
    return pg::RowSet::done();
}

} // namespace waltune::skip
