// waltune.track_timing, and the clock that every part measures with.
#pragma once

#include "pg/settings.hpp"

#include <ctime>

namespace waltune::pg {

extern Setting track_timing;

// A monotonic clock that all processes share. Safe in a critical section.
inline std::uint64_t now_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

constexpr double to_ms(std::int64_t ns) { return static_cast<double>(ns) / 1e6; }

// Runs from when it is made.
class Stopwatch {
public:
    std::uint64_t ns() const { return now_ns() - start_; }
    double ms() const { return to_ms(static_cast<std::int64_t>(ns())); }
    double seconds() const { return ms() / 1000; }

private:
    std::uint64_t start_ = now_ns();
};

// For a view: a time that is collected only under track_timing, and so NULL while there is none.
inline std::optional<double> tracked_ms(std::int64_t ns) {
    if (ns == 0 && !track_timing.is_on())
        return std::nullopt;
    return to_ms(ns);
}

// For a part that must pass the setting on to a patch. Call from its init().
void follow_track_timing(void (*on_assign)(bool on));

// Called after every part's init().
void define_track_timing();

} // namespace waltune::pg
