#include "skip/summary.hpp"

#include "skip/patches.hpp"
#include "skip/settings.hpp"
#include "skip/shared_model.hpp"
#include "skip/statistics.hpp"

namespace waltune::skip {
namespace {

std::optional<std::int64_t> busiest_crossing() {
    const CostModel& costs = copy_model();
    const TablespaceModel* busiest = &costs.slot(0).model;
    for (std::size_t i = 1; i < slot_count; i++)
        if (costs.slot(i).model.samples() > busiest->samples())
            busiest = &costs.slot(i).model;
    return busiest->crossing_pages(costs.later(), wal_page_limit());
}

} // namespace

Summary summary() {
    const auto totals = counters.totals();
    Summary summary;
    if (choice_patch.present()) {
        summary.crossing_pages = busiest_crossing();
        summary.commits = totals[Count::commits];
    }
    if (drop_patch.present()) {
        summary.truncations = totals[Count::drop_scans] + totals[Count::drop_scans_avoided];
        summary.drop_scans = totals[Count::drop_scans];
    }
    if (sync_patch.present())
        summary.sync_scans = totals[Count::sync_scans];
    return summary;
}

} // namespace waltune::skip
