// A row for each comparison, with the arm's other figures beside it.
#pragma once

#include "results/json.hpp"

namespace bench {

std::string to_csv(const std::vector<ComparedResults>& experiments);

} // namespace bench
