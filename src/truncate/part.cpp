#include "truncate/part.hpp"

#include "pg/counters.hpp"
#include "pg/hook.hpp"
#include "pg/preload.hpp"
#include "pg/settings.hpp"
#include "truncate/patches.hpp"

extern "C" {
#include "catalog/pg_class.h"
}

namespace waltune::truncate {
namespace {

void enable(int on) {
    if (const auto* api = patch.api())
        *api->defer_empty = *api->locks_skip_other_databases = on != 0;
}

constinit pg::Setting fast_truncate{
    .name = "waltune.fast_truncate",
    .description = "Lets TRUNCATE leave alone tables and sequences that it would not change.",
    .context = PGC_USERSET,
    .values = pg::on_by_default,
    .needs = &patch,
    .on_assign = enable};

// Each event for tables, then each for sequences.
constexpr std::size_t events = TRUNCATE_FINISHED + 1;
pg::ServerCounters<2 * events> counters;

void count(TruncateEvent event, char relkind) {
    counters.add((relkind == RELKIND_SEQUENCE ? events : 0) + event);
}

} // namespace

void init() {
    pg::define<fast_truncate>();
    if (!pg::preloaded())
        return;
    counters.request("truncate", "pg_waltune truncated relations");
    if (const auto* api = patch.api())
        pg::chain<count>(*api->event_hook);
}

pg::CounterColumns<6> counts() { return pg::columns_of(counters, patch); }

WALTUNE_SQL_FUNCTION(waltune_stat_truncate) {
    return pg::counter_view(fcinfo, "waltune.stat_truncate", counts);
}

} // namespace waltune::truncate
