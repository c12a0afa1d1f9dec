// waltune.stat_flush and waltune.stat_flush_histogram.
#pragma once

#include "commit/patches.hpp"

namespace waltune::commit {

// Call when preloaded.
void init_flush_stats();

// All run in a critical section.
void count_request(const XLogFlushReport* report);
void count_group(std::uint32_t size);
void count_gather(const XLogFlushOutcome* flush);

} // namespace waltune::commit
