// The server's one cost model, in shared memory behind a lock.
#pragma once

#include "pg/server.hpp"

#include "skip/model/cost_model.hpp"

namespace waltune::skip {

void request_shared_model();

// Nothing that can raise an error or wait may come between these two.
CostModel& lock_model();
void unlock_model();

template <typename Use> void with_model(Use use) {
    use(lock_model());
    unlock_model();
}

// A copy to read at leisure, in the current memory context.
const CostModel& copy_model();

} // namespace waltune::skip
