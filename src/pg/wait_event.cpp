#include "pg/wait_event.hpp"

#include "pg/registry.hpp"

extern "C" {
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "utils/wait_event.h"
}

namespace waltune::pg {
namespace {

struct Request {
    const char* name;
    std::uint32_t* event;
};

Registry<Request> requests;
shmem_startup_hook_type next_startup_hook = nullptr;

std::uint32_t new_wait_event(const char* name) {
#if PG_VERSION_NUM >= 170000
    return WaitEventExtensionNew(name);
#else
    const int tranche = LWLockNewTrancheId();
    LWLockRegisterTranche(tranche, name);
    return PG_WAIT_LWLOCK | tranche;
#endif
}

void create_all() {
    if (next_startup_hook != nullptr)
        next_startup_hook();
    for (const Request& request : requests.all())
        *request.event = new_wait_event(request.name);
}

} // namespace

void request_wait_event(const char* name, std::uint32_t& event) {
    if (requests.all().empty()) {
        next_startup_hook = shmem_startup_hook;
        shmem_startup_hook = create_all;
    }
    requests.add({name, &event});
}

} // namespace waltune::pg
