// Rows of waltune.status for features that are functions and so have no setting.
#pragma once

#include "pg/server.hpp"

namespace waltune::pg {

struct Feature {
    const char* name;
    // What it does, as the row's detail while it works.
    const char* description;
    bool needs_preloading = true;
    // Why it cannot be used now, with the cure; or null.
    const char* (*obstacle)() = nullptr;
};

void add_feature(const Feature& feature);

std::span<const Feature> features();

} // namespace waltune::pg
