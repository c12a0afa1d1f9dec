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

// What debug_io_direct adds to the flags with which the server opens each kind of file. A
// standby's WAL receiver always writes through the cache.
#if PG_VERSION_NUM >= 160000
inline int flag_for_writing_wal() {
    return (io_direct_flags & IO_DIRECT_WAL) != 0 && !RecoveryInProgress() ? PG_O_DIRECT : 0;
}
inline int flag_for_filling_wal() {
    return (io_direct_flags & IO_DIRECT_WAL_INIT) != 0 ? PG_O_DIRECT : 0;
}
inline int flag_for_writing_data() {
    return (io_direct_flags & IO_DIRECT_DATA) != 0 ? PG_O_DIRECT : 0;
}
#else
inline int flag_for_writing_wal() { return 0; }
inline int flag_for_filling_wal() { return 0; }
inline int flag_for_writing_data() { return 0; }
#endif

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

// Shows the making of a segment in pg_stat_io, where that view covers WAL, as the server does: one
// write and one fsync for each file, however many calls those took.
inline void report_segment_made([[maybe_unused]] std::uint64_t bytes,
                                [[maybe_unused]] std::uint64_t write_ns,
                                [[maybe_unused]] std::uint64_t sync_ns) {
#if PG_VERSION_NUM >= 180000
    const auto count = [](IOOp operation, std::uint64_t amount, std::uint64_t ns) {
        instr_time start = pgstat_prepare_io_time(track_wal_io_timing);
        if (!INSTR_TIME_IS_ZERO(start))
            start.ticks -= static_cast<int64>(ns);
        pgstat_count_io_op_time(IOOBJECT_WAL, IOCONTEXT_INIT, operation, start, 1, amount);
    };
    count(IOOP_WRITE, bytes, write_ns);
    count(IOOP_FSYNC, 0, sync_ns);
    pgstat_report_stat(true);
#endif
}

} // namespace waltune::pg
