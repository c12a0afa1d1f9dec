// Shared memory for unit tests: one block, with threads as its processes.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>

namespace waltune::pg {

inline constexpr std::size_t cache_line = 64;

struct ShmemRequest {
    const char* name;
    std::size_t (*size)(void* owner);
    void (*initialize)(void* owner, void* memory);
    void* owner = nullptr;
};

inline void request_shmem(const ShmemRequest& request) {
    alignas(cache_line) static std::array<std::byte, 4096> memory;
    if (request.size(request.owner) > memory.size())
        std::abort();
    memory = {};
    request.initialize(request.owner, memory.data());
}

inline int process_slots() { return 4; }

// A thread that is to count assigns to this.
inline int& my_process_slot() {
    thread_local int slot = -1;
    return slot;
}

} // namespace waltune::pg
