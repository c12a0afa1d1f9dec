// The counters behind waltune.stat_early_release.
#pragma once

#include <cstdint>

namespace waltune::release {

void init_stats();

// A commit kept its locks because the session's flushes were free.
void count_free_flush();

// Waits for a row that lasted until its holder's commit was over.
std::int64_t row_waits();

} // namespace waltune::release
