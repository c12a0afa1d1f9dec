// Carries out an experiment, run by run, into its result folder.
#pragma once

#include "run/progress.hpp"
#include "run/workspace.hpp"

namespace bench {

struct Job {
    Experiment experiment; // checked and fitted to the machine
    std::string folder;
    bool resume = false;
};

// Refuses a folder that may not be used, and returns the runs that it already holds.
std::vector<Run> check_job(const Job& job);
void carry_out(const Job& job, const std::string& command_line, Workspace& workspace,
               Progress& progress);

} // namespace bench
