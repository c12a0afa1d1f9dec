// The counters behind waltune.stat_early_release.
#pragma once

#include <cstdint>

namespace waltune::release {

void init_stats();

// Waits for a row that lasted until its holder's commit was over.
std::int64_t row_waits();

} // namespace waltune::release
