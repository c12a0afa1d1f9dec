// Which segments the worker makes, how fast, and when it holds back.
#pragma once

#include <algorithm>
#include <cstdint>

namespace waltune::segment::model {

inline constexpr std::uint64_t megabyte = 1 << 20;

// The segments that should exist, by number.
struct Window {
    std::uint64_t inserting; // missing after a switch, until something is written to it
    std::uint64_t wanted;    // the last that the setting asks for
    std::uint64_t allowed;   // the last within max_wal_size

    constexpr std::uint64_t last() const { return std::min(wanted, allowed); }
    // Half of the spares are kept for bursts, and so made at full speed.
    constexpr std::uint64_t last_urgent() const { return inserting + (wanted - inserting + 1) / 2; }
};

// `oldest` holds the redo pointer of the last checkpoint that has cleaned up. The limit is the one
// up to which that checkpoint would recycle.
constexpr Window window(std::uint64_t inserting, std::uint64_t oldest, int spares,
                        std::uint64_t max_wal_bytes, std::uint64_t segment_bytes) {
    return {inserting, inserting + spares, oldest + max_wal_bytes / segment_bytes - 1};
}

// The free space that spares and the probe leave alone, so that neither is what fills a disk: a
// commit may need a segment at the same moment, and tables often share the file system.
constexpr std::uint64_t reserved_bytes(std::uint64_t segment_bytes) {
    return std::max(3 * segment_bytes, 32 * megabyte);
}

constexpr bool has_room_for_spare(std::uint64_t free_bytes, std::uint64_t segment_bytes) {
    return free_bytes >= segment_bytes + reserved_bytes(segment_bytes);
}

inline constexpr int largest_piece_bytes = megabyte;

// How much of segment `making` to write at once. A commit's flush may have to wait for one piece,
// but on a disk with a long round trip small pieces cannot keep up.
constexpr int piece_bytes(const Window& window, std::uint64_t making) {
    return making <= window.last_urgent() ? largest_piece_bytes : largest_piece_bytes / 4;
}

// How long to leave the disk to the commits after a write that kept it for `busy_ns`, while making
// segment `making`. The pause shrinks as insertion comes closer, so the worker settles at the
// slowest pace that keeps up.
constexpr std::uint64_t pause_ns(std::uint64_t busy_ns, const Window& window,
                                 std::uint64_t making) {
    constexpr std::uint64_t longest_ratio = 8;
    constexpr std::uint64_t longest_ns = 100'000'000;

    const std::uint64_t hurry_until = window.last_urgent();
    if (making <= hurry_until || window.wanted <= hurry_until)
        return 0;
    const std::uint64_t lead = std::min(making, window.wanted) - hurry_until;
    return std::min(busy_ns * longest_ratio * lead / (window.wanted - hurry_until), longest_ns);
}

// The wait before another attempt, after `failures` in a row.
constexpr std::int64_t retry_delay_ms(int failures) {
    constexpr int most_doublings = 6;
    return std::int64_t{500} << std::clamp(failures - 1, 0, most_doublings);
}

} // namespace waltune::segment::model
