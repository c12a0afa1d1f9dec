// What the skip part's core patches export.
#pragma once

#include "pg/patch.hpp"

extern "C" {
#include "patched/catalog/pending_sync_api.h"
#include "patched/storage/fast_drop_api.h"
#include "patched/storage/fast_sync_api.h"
}

namespace waltune::skip {

inline constinit auto choice_patch =
    WALTUNE_PATCH("0101-skip", pending_sync_api, PENDING_SYNC_API_VERSION);
inline constinit auto sync_patch = WALTUNE_PATCH("0102-skip", fast_sync_api, FAST_SYNC_API_VERSION);
inline constinit auto drop_patch = WALTUNE_PATCH("0103-skip", fast_drop_api, FAST_DROP_API_VERSION);

} // namespace waltune::skip
