#include "release/stats.hpp"

#include "pg/counters.hpp"
#include "pg/hook.hpp"
#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "pg/timing.hpp"
#include "pg/wait_event.hpp"
#include "release/patches.hpp"

namespace waltune::release {
namespace {

// After the patch's events.
constexpr int waits = NUM_EARLY_RELEASE_EVENTS;
constexpr int wait_ns = waits + 1;
constexpr int free_flushes = wait_ns + 1;

pg::ServerCounters<free_flushes + 1> counters;

void count_event(EarlyReleaseEvent event) { counters.add(event); }

void count_wait(uint64 waited_ns) {
    counters.add(waits);
    counters.add(wait_ns, static_cast<std::int64_t>(waited_ns));
}

std::optional<std::int64_t> count_of(int counter) { return patch.if_present(counters[counter]); }

} // namespace

void init_stats() {
    counters.request("release", "pg_waltune early release");
    if (auto* api = patch.api()) {
        pg::chain<count_event>(api->event_hook);
        pg::chain<count_wait>(api->wait_hook);
        pg::request_wait_event("CommitDependency", api->wait_event);
    }
}

void count_free_flush() { counters.add(free_flushes); }

std::int64_t row_waits() { return counters[EARLY_RELEASE_ROW_WAIT]; }

WALTUNE_SQL_FUNCTION(waltune_stat_early_release) {
    pg::require_preloaded("waltune.stat_early_release");
    pg::RowSet rows(fcinfo);
    rows.add(count_of(EARLY_RELEASE_RELEASED), count_of(EARLY_RELEASE_DEPENDED), count_of(waits),
             patch.if_present(pg::to_ms(counters[wait_ns])), count_of(EARLY_RELEASE_ROW_WAIT),
             count_of(EARLY_RELEASE_KEPT_ASYNCHRONOUS), count_of(EARLY_RELEASE_KEPT_DROPS_FILES),
             count_of(EARLY_RELEASE_KEPT_INVALIDATES), count_of(EARLY_RELEASE_KEPT_FORCED_SYNC),
             count_of(EARLY_RELEASE_KEPT_PREPARED), count_of(EARLY_RELEASE_KEPT_ORIGIN),
             count_of(EARLY_RELEASE_KEPT_SUBXACTS), count_of(EARLY_RELEASE_KEPT_LOCK_TABLE_FULL),
             count_of(free_flushes), pg::Time{counters.reset_at()});
    return pg::RowSet::done();
}

} // namespace waltune::release
