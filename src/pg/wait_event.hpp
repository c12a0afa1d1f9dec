// Wait events with names of their own in pg_stat_activity.
#pragma once

#include "pg/server.hpp"

namespace waltune::pg {

// Call while shared memory is initialised, so that every process knows the name. `name` must
// outlive the process. The event's type is Extension from PostgreSQL 17 on, and LWLock before.
std::uint32_t new_wait_event(const char* name);

} // namespace waltune::pg
