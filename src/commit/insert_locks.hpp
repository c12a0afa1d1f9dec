// waltune.insert_locks, waltune.insert_lock_wait and waltune.stat_insert_locks.
#pragma once

namespace waltune::commit {

void init_insert_locks();

} // namespace waltune::commit
