#include "database/part.hpp"

#include "database/patches.hpp"
#include "pg/counters.hpp"
#include "pg/hook.hpp"
#include "pg/preload.hpp"
#include "pg/settings.hpp"
#include "pg/wait_event.hpp"
#include "pg/wal.hpp"

namespace waltune::database {
namespace {

void enable(int on) {
    if (const auto* api = patch.api())
        *api->wake_on_exit = *api->skip_checkpoints = on != 0;
}

const char* remark_on_clones() {
    return XLogIsNeeded() ? "CREATE DATABASE copies files directly only at wal_level = minimal."
                          : nullptr;
}

constinit pg::Setting fast_database{
    .name = "waltune.fast_database",
    .description = "Creates and drops databases without checkpoints and fixed sleeps.",
    .context = PGC_SUSET,
    .values = pg::on_by_default,
    .needs = &patch,
    .on_assign = enable,
    .remark = remark_on_clones};

// In the order of the view's columns.
enum Counter : std::uint8_t {
    cloned_by_wal_log,
    cloned_by_file_copy,
    cloned_directly,
    dropped_after_checkpoint,
    dropped_directly,
    checkpoints_avoided
};
pg::ServerCounters<checkpoints_avoided + 1> counters;

void count_clone(bool file_copy, bool directly) {
    const Counter by_strategy = file_copy ? cloned_by_file_copy : cloned_by_wal_log;
    counters.add(directly ? cloned_directly : by_strategy);
    // FILE_COPY has one before the copy and one after it.
    if (file_copy && directly)
        counters.add(checkpoints_avoided, 2);
}

void count_drop(bool directly) {
    counters.add(directly ? dropped_directly : dropped_after_checkpoint);
    if (directly)
        counters.add(checkpoints_avoided);
}

} // namespace

void init() {
    pg::define<fast_database>();
    if (!pg::preloaded())
        return;
    counters.request("database", "pg_waltune databases");
    if (const auto* api = patch.api()) {
        pg::chain<count_clone>(*api->created_hook);
        pg::chain<count_drop>(*api->dropped_hook);
        pg::request_wait_event("DatabaseBackendExit", *api->exit_wait_event);
    }
}

pg::CounterColumns<6> counts() { return pg::columns_of(counters, patch); }

WALTUNE_SQL_FUNCTION(waltune_stat_database) {
    return pg::counter_view(fcinfo, "waltune.stat_database", counts);
}

} // namespace waltune::database
