// Carries out an experiment, run by run, into its result folder.
#pragma once

#include "run/job.hpp"
#include "run/progress.hpp"
#include "run/workspace.hpp"

namespace bench {

void carry_out(const Job& job, const std::string& command_line, Workspace& workspace,
               Progress& progress);

} // namespace bench
