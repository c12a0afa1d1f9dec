// Wait events with names of their own in pg_stat_activity.
#pragma once

#include "pg/server.hpp"

namespace waltune::pg {

// Sets `event` while shared memory is initialised, so that every process knows the name. Call from
// a part's init(), when preloaded. The event's type is Extension from PostgreSQL 17 on, and LWLock
// before.
void request_wait_event(const char* name, std::uint32_t& event);

} // namespace waltune::pg
