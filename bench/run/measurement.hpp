// One run: a fresh cluster, its set-up, a warm-up and a measured window.
#pragma once

#include "results/results.hpp"
#include "run/cluster.hpp"

namespace bench {

// Fills in the figures of a run whose cell and arm are set, or throws. A rate of 0 is a closed
// loop. `on_tick` is called many times a second.
void measure(Run& run, const Experiment& experiment, double rate, const Site& site,
             const std::function<void()>& on_tick);

} // namespace bench
