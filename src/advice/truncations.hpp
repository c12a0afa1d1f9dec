// Counts TRUNCATE commands for waltune.advise(), on a server that has no patch to count them.
#pragma once

#include <cstdint>

namespace waltune::advice {

// Call after the parts' init().
void watch_truncations();

// Since the last reset of the skip part; 0 where its patch counts them instead.
std::int64_t truncate_commands();

} // namespace waltune::advice
