// What pg_stat_wal shows, alike in every major version.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "pgstat.h"
}

namespace waltune::pg {

struct WalActivity {
    std::int64_t bytes;
    std::int64_t buffers_full;
};

inline WalActivity wal_activity() {
#if PG_VERSION_NUM >= 180000
    const PgStat_WalCounters& counters = pgstat_fetch_stat_wal()->wal_counters;
#else
    const PgStat_WalStats& counters = *pgstat_fetch_stat_wal();
#endif
    return {static_cast<std::int64_t>(counters.wal_bytes), counters.wal_buffers_full};
}

} // namespace waltune::pg
