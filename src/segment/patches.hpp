// What the segment part's core patches export.
#pragma once

#include "pg/patch.hpp"

extern "C" {
#include "patched/access/walcache.h"
#include "patched/access/walreclaim.h"
#include "patched/access/walsegment.h"
#include "patched/access/walspare.h"
}

namespace waltune::segment {

inline constinit auto event_patch =
    WALTUNE_PATCH("0401-segment", XLogSegmentEvents, XLOG_SEGMENT_EVENTS_VERSION);
inline constinit auto spare_patch = WALTUNE_PATCH("0402-segment", XLogSpares, XLOG_SPARES_VERSION);
inline constinit auto cache_patch =
    WALTUNE_PATCH("0403-segment", XLogSegmentCache, XLOG_SEGMENT_CACHE_VERSION);
inline constinit auto reclaim_patch =
    WALTUNE_PATCH("0404-segment", XLogReclaim, XLOG_RECLAIM_VERSION);

} // namespace waltune::segment
