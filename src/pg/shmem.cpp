#include "pg/shmem.hpp"

#include "pg/registry.hpp"

extern "C" {
#include "storage/ipc.h"
#include "storage/shmem.h"
}

// Pointers to shared memory, and the hooks set in the patches, reach a backend through fork().
#ifdef EXEC_BACKEND
#error "pg_waltune does not support EXEC_BACKEND builds"
#endif

namespace waltune::pg {
namespace {

Registry<ShmemRequest> requests;
shmem_request_hook_type next_request_hook = nullptr;
shmem_startup_hook_type next_startup_hook = nullptr;

void request_all() {
    if (next_request_hook != nullptr)
        next_request_hook();
    for (const ShmemRequest& request : requests.all())
        RequestAddinShmemSpace(CACHELINEALIGN(request.size(request.owner)));
}

// Runs in the postmaster or a single-user backend, with no other process attached.
void initialize_all() {
    if (next_startup_hook != nullptr)
        next_startup_hook();
    for (const ShmemRequest& request : requests.all()) {
        const std::size_t size = request.size(request.owner);
        bool found = false;
        void* memory = ShmemInitStruct(request.name, size, &found);
        Assert(!found);
        memset(memory, 0, size);
        request.initialize(request.owner, memory);
    }
}

} // namespace

void request_shmem(const ShmemRequest& request) {
    Assert(process_shared_preload_libraries_in_progress);
    if (requests.all().empty()) {
        next_request_hook = shmem_request_hook;
        shmem_request_hook = request_all;
        next_startup_hook = shmem_startup_hook;
        shmem_startup_hook = initialize_all;
    }
    requests.add(request);
}

} // namespace waltune::pg
