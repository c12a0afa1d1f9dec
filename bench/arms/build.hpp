// Builds OUT/base and OUT/patched from one source with identical flags.
#pragma once

#include "support/text.hpp"

namespace bench {

struct BuildRequest {
    std::string source;
    std::string ref;
    Strings patches;
    Strings configure_options;
    int jobs = 0; // 0: one for each CPU
    bool dry_run = false;
    std::string out;
};

void build_arms(const BuildRequest& request);

} // namespace bench
