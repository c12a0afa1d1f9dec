// The locks that this backend holds, without the copy of everyone's that pg_locks makes.
#pragma once

#include "pg/server.hpp"

namespace waltune::pg {

// Calls `visit` for each relation that is locked in RowExclusiveLock mode, at least once. It may
// take and release other locks.
void for_each_row_exclusive_lock(void (*visit)(Oid relation));

// A backend that holds a lock on the relation goes ahead of those who wait for it. Before
// PostgreSQL 17 it does so only in a request that may wait.
bool must_wait_to_pass_waiters(Oid relation);

} // namespace waltune::pg
