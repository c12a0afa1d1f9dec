// The locks that this backend holds, without the copy of everyone's that pg_locks makes.
#pragma once

#include "pg/server.hpp"

namespace waltune::pg {

// Calls `visit` for each relation that is locked in RowExclusiveLock mode, at least once. It may
// take and release other locks.
void for_each_row_exclusive_lock(void (*visit)(Oid relation));

} // namespace waltune::pg
