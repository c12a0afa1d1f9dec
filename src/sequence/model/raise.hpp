// A shared position that only moves forward.
#pragma once

#include <atomic>
#include <cstdint>

namespace waltune::sequence {

inline void raise_to(std::atomic<std::uint64_t>& position, std::uint64_t value) {
    std::uint64_t seen = position.load();
    while (seen < value && !position.compare_exchange_weak(seen, value)) {
    }
}

} // namespace waltune::sequence
