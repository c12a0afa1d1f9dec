// waltune.stat_flush and waltune.stat_flush_histogram.
#pragma once

#include "commit/patches.hpp"

namespace waltune::commit {

// Call when preloaded.
void init_flush_stats();

// Both run in a critical section.
void count_request(const FlushReport* report);
void count_group(const FlushGroup* group);

} // namespace waltune::commit
