// waltune.stat_lock_waits.
#pragma once

namespace waltune::commit {

// Call when preloaded.
void init_wait_stats();

// Adds what this process has counted since the last call. Runs in a critical section.
void collect_waits();

} // namespace waltune::commit
