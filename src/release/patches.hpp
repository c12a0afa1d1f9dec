// What the release part's core patches export.
#pragma once

#include "pg/patch.hpp"

extern "C" {
#include "patched/storage/early_release_api.h"
}

namespace waltune::release {

inline constinit auto patch =
    WALTUNE_PATCH("0501-release", early_release_api, EARLY_RELEASE_API_VERSION);

} // namespace waltune::release
