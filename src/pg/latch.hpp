// Sleeping on this process's latch.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "storage/latch.h"
#include "utils/wait_event.h"
}

namespace waltune::pg {

// Returns when the latch is set or the time is up, and leaves interrupts to the caller.
inline void wait_for_latch(std::optional<std::int64_t> timeout_ms) {
    WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (timeout_ms ? WL_TIMEOUT : 0),
              timeout_ms.value_or(-1), PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
}

} // namespace waltune::pg
