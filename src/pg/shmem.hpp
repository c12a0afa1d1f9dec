// Fixed-size shared memory, and each process's place in it.
#pragma once

#include "pg/server.hpp"

#include <new>

extern "C" {
#include "storage/proc.h"
}

namespace waltune::pg {

inline constexpr std::size_t cache_line = 64;

struct ShmemRequest {
    const char* name;
    // Called once MaxBackends and the restart-time settings are known.
    std::size_t (*size)(void* owner);
    // Given zeroed, cache-aligned memory at start-up, and again after each crash.
    void (*initialize)(void* owner, void* memory);
    void* owner = nullptr;
};

// Call from a part's init(), when preloaded.
void request_shmem(const ShmemRequest& request);

// Points `object` at a value-initialised T in shared memory.
template <typename T> void request_shared(const char* name, T*& object) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= PG_CACHE_LINE_SIZE);
    request_shmem({name, [](void*) { return sizeof(T); },
                   [](void* owner, void* memory) { *static_cast<T**>(owner) = new (memory) T(); },
                   &object});
}

// The number of processes that can run at once, auxiliary ones included.
inline int process_slots() { return MaxBackends + NUM_AUXILIARY_PROCS; }

// This process's number below process_slots(), or -1 in one that has no PGPROC.
inline int my_process_slot() {
#if PG_VERSION_NUM >= 170000
    return MyProcNumber;
#else
    return MyProc != nullptr ? MyProc->pgprocno : -1;
#endif
}

} // namespace waltune::pg
