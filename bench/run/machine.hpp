// The machine under an experiment: what it is, and what it allows.
#pragma once

#include "results/results.hpp"

namespace bench {

// Resolves the experiment's paths and picks its pgbench. Throws if the machine cannot run it,
// naming what is missing or the limit that stops it.
void fit_to_machine(Experiment& experiment);

Environment describe_machine(const Experiment& experiment, const std::string& command_line);

} // namespace bench
