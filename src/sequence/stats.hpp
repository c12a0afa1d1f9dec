// The counters behind waltune.stat_sequence.
#pragma once

#include "pg/counters.hpp"

namespace waltune::sequence {

enum class Stat : std::uint8_t { fetches, records, early_records, commits_waited, wait_ns, count };

inline constinit pg::Counters<Stat> stats;

} // namespace waltune::sequence
