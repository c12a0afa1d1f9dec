// The server's WAL files and how it writes them, alike in every major version.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "pgstat.h"
#include "storage/fd.h"
}

namespace waltune::pg {

// What the server adds to O_SYNC and O_DSYNC when wal_sync_method opens segments with those.
inline int flag_of_open_methods() {
#if PG_VERSION_NUM >= 160000
    return 0;
#else
    return enableFsync && !XLogIsNeeded() ? PG_O_DIRECT : 0;
#endif
}

// Why WAL is written past the OS cache, and the cure; or null if it is not.
inline const char* wal_cache_bypass() {
#if PG_VERSION_NUM >= 160000
    if ((io_direct_flags & IO_DIRECT_WAL) != 0)
        return "WAL bypasses the cache; remove \"wal\" from \"debug_io_direct\".";
#else
    if (flag_of_open_methods() != 0 &&
        (sync_method == SYNC_METHOD_OPEN || sync_method == SYNC_METHOD_OPEN_DSYNC))
        return "WAL bypasses the cache; choose a \"wal_sync_method\" that is not open_*.";
#endif
    return nullptr;
}

// Shows the making of a segment in pg_stat_io, where that view covers WAL.
class SegmentIoReport {
public:
#if PG_VERSION_NUM >= 180000
    void begin() { start_ = pgstat_prepare_io_time(track_wal_io_timing); }
    void wrote(std::uint64_t bytes) const {
        pgstat_count_io_op_time(IOOBJECT_WAL, IOCONTEXT_INIT, IOOP_WRITE, start_, 1, bytes);
    }
    void synced() const {
        pgstat_count_io_op_time(IOOBJECT_WAL, IOCONTEXT_INIT, IOOP_FSYNC, start_, 1, 0);
        pgstat_report_stat(true);
    }

private:
    instr_time start_{};
#else
    void begin() {}
    void wrote(std::uint64_t) const {}
    void synced() const {}
#endif
};

} // namespace waltune::pg
