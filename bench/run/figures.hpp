// From what a run observed to its figures, and to the warnings that they call for.
#pragma once

#include "run/snapshot.hpp"
#include "run/transactions.hpp"

namespace bench {

// Each needs the figures of the one before. A rate of 0 is a closed loop.
void record_transactions(Run& run, const Transactions& transactions, double rate);
void record_usage(Run& run, const Snapshot& before, const Snapshot& after);
void add_warnings(Run& run, const Experiment& experiment, double rate, int client_threads);

} // namespace bench
