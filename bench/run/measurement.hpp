// One pass over a run, on a fresh cluster of its own.
#pragma once

#include "results/results.hpp"
#include "run/cluster.hpp"

namespace bench {

enum class Pass { time, count, profile };

// The same for all arms of a cell.
struct Pace {
    double rate = 0;          // 0: closed loop
    int64_t transactions = 0; // of each client, to count
};

// Adds to a run whose cell and arm are set, or throws. `on_tick` is called many times a second.
void measure(Run& run, Pass pass, const Pace& pace, const Experiment& experiment, const Site& site,
             const std::function<void()>& on_tick);

} // namespace bench
