// TRUNCATE without new files for what is already empty.
#pragma once

#include "pg/counter_view.hpp"

namespace waltune::truncate {

void init();

// The columns of waltune.stat_truncate.
pg::CounterColumns<6> counts();

} // namespace waltune::truncate
