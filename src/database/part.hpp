// Cloning and dropping databases without checkpoints.
#pragma once

#include "pg/counter_view.hpp"

namespace waltune::database {

void init();

// The columns of waltune.stat_database.
pg::CounterColumns<6> counts();

} // namespace waltune::database
