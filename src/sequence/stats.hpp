// The counters behind waltune.stat_sequence.
#pragma once

#include "pg/counters.hpp"

namespace waltune::sequence {

enum class Counter : std::uint8_t {
    fetches,
    records,
    early_records,
    commits_waited,
    wait_ns,
    count
};

inline constinit pg::Counters<Counter> counters;

} // namespace waltune::sequence
