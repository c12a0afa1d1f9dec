// The buckets of a histogram, each twice as wide as the one before.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace waltune::commit {

struct Buckets {
    std::uint64_t least;      // where the first begins
    std::uint64_t first_high; // and where it ends
    std::size_t count;

    constexpr std::size_t index_of(std::uint64_t value) const {
        return std::min<std::size_t>(std::bit_width(value / first_high), count - 1);
    }

    // Inclusive.
    constexpr std::uint64_t low(std::size_t index) const {
        return index == 0 ? least : first_high << (index - 1);
    }

    // Exclusive. The last bucket has no end.
    constexpr std::optional<std::uint64_t> high(std::size_t index) const {
        if (index == count - 1)
            return std::nullopt;
        return first_high << index;
    }
};

inline constexpr Buckets group_size_buckets{.least = 1, .first_high = 2, .count = 12};
inline constexpr Buckets wait_ns_buckets{.least = 0, .first_high = 16'000, .count = 18};

} // namespace waltune::commit
