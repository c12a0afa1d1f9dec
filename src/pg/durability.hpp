// The processes that make WAL durable: the WAL writer and the synchronous standbys.
#pragma once

#include "pg/server.hpp"

namespace waltune::pg {

// Whether a commit in this backend would now wait for a standby.
bool commit_needs_standby();

void wake_wal_writer();

} // namespace waltune::pg
