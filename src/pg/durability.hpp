// How far WAL has got on its way to the disk and to the synchronous standbys.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "access/xlogdefs.h"
}

namespace waltune::pg {

// Whether a commit in this backend would now wait for a standby.
bool commit_needs_standby();

// Whether WAL up to `lsn` is flushed, and confirmed by the standbys if synchronous_commit asks.
bool is_as_durable_as_a_commit(XLogRecPtr lsn);

// Whether a synchronous standby is streaming and has yet to report that it flushed `lsn`.
bool standby_will_report(XLogRecPtr lsn);

void wake_wal_writer();

} // namespace waltune::pg
