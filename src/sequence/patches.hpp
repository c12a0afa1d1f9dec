// What this part's patches export. See commands/sequence_hooks.h and postmaster/walwriter_hooks.h.
#pragma once

#include "pg/patch.hpp"

extern "C" {
#include "access/xlogdefs.h"
#include "utils/relcache.h"
}

namespace waltune::sequence {

struct Fetch {
    XLogRecPtr page_lsn;
    int64 last_value;
    int64 log_cnt;
    int64 increment;
    int64 limit;
    int64 count;
    bool must_log;
};

struct FetchHooks {
    uint32 version;
    int64 (*plan)(Relation sequence, const Fetch* fetch);
    XLogRecPtr (*fetched)(Relation sequence, XLogRecPtr page_lsn, int64 log_cnt, bool logged);
    XLogRecPtr (*cached)(Relation sequence, XLogRecPtr lsn);
};

struct WalWriterHooks {
    uint32 version;
    bool (*cycle)();
};

inline constinit pg::Patch<FetchHooks> fetch_patch{"0202-sequence", "sequence_hooks", 1};
inline constinit pg::Patch<WalWriterHooks> wal_writer_patch{"0203-sequence", "walwriter_hooks", 1};

} // namespace waltune::sequence
