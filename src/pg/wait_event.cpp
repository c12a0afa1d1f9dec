#include "pg/wait_event.hpp"

extern "C" {
#include "storage/lwlock.h"
#include "utils/wait_event.h"
}

namespace waltune::pg {

std::uint32_t new_wait_event(const char* name) {
#if PG_VERSION_NUM >= 170000
    return WaitEventExtensionNew(name);
#else
    const int tranche = LWLockNewTrancheId();
    LWLockRegisterTranche(tranche, name);
    return PG_WAIT_LWLOCK | tranche;
#endif
}

} // namespace waltune::pg
