#include "storage/stats.hpp"

#include "pg/counters.hpp"
#include "pg/hook.hpp"
#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "pg/wait_event.hpp"
#include "storage/patches.hpp"

namespace waltune::storage {
namespace {

constexpr int truncate_events = FAST_TRUNCATE_REMADE_LATER + 1;
constexpr int database_events = FAST_DATABASE_AVOIDED_CHECKPOINT + 1;

pg::ServerCounters<truncate_events> tables;
pg::ServerCounters<truncate_events> sequences;
pg::ServerCounters<database_events> databases;

void count_truncation(FastTruncateEvent event, bool is_sequence) {
    (is_sequence ? sequences : tables).add(event);
}

void count_database(FastDatabaseEvent event) { databases.add(event); }

} // namespace

void init_stats() {
    tables.request("storage", "pg_waltune truncated tables");
    sequences.request("storage", "pg_waltune restarted sequences");
    databases.request("storage", "pg_waltune databases");
    if (auto* api = truncate_patch.api())
        pg::chain<count_truncation>(api->event_hook);
    if (auto* api = database_patch.api()) {
        pg::chain<count_database>(api->event_hook);
        pg::request_wait_event("DatabaseBackendExit", api->wait_event);
    }
}

WALTUNE_SQL_FUNCTION(waltune_stat_storage) {
    pg::require_preloaded("waltune.stat_storage");
    const auto of_tables = [](int event) { return truncate_patch.if_present(tables[event]); };
    const auto of_sequences = [](int event) { return truncate_patch.if_present(sequences[event]); };
    const auto of_databases = [](int event) { return database_patch.if_present(databases[event]); };

    pg::RowSet rows(fcinfo);
    rows.add(of_tables(FAST_TRUNCATE_LEFT_ALONE), of_tables(FAST_TRUNCATE_REMADE),
             of_tables(FAST_TRUNCATE_REMADE_LATER), of_sequences(FAST_TRUNCATE_LEFT_ALONE),
             of_sequences(FAST_TRUNCATE_REMADE), of_sequences(FAST_TRUNCATE_REMADE_LATER),
             of_databases(FAST_DATABASE_CREATED_BY_WAL_LOG),
             of_databases(FAST_DATABASE_CREATED_BY_FILE_COPY),
             of_databases(FAST_DATABASE_CREATED_DIRECTLY),
             of_databases(FAST_DATABASE_DROPPED_AFTER_CHECKPOINT),
             of_databases(FAST_DATABASE_DROPPED_DIRECTLY),
             of_databases(FAST_DATABASE_AVOIDED_CHECKPOINT), pg::Time{tables.reset_at()});
    return pg::RowSet::done();
}

} // namespace waltune::storage
