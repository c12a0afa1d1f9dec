// What the storage part's core patches export.
#pragma once

#include "pg/patch.hpp"

extern "C" {
#include "patched/commands/fast_database_api.h"
#include "patched/commands/fast_truncate_api.h"
}

namespace waltune::storage {

inline constinit auto truncate_patch =
    WALTUNE_PATCH("0601-storage", fast_truncate_api, FAST_TRUNCATE_API_VERSION);
inline constinit auto database_patch =
    WALTUNE_PATCH("0604-storage", fast_database_api, FAST_DATABASE_API_VERSION);

} // namespace waltune::storage
