// What the segment patches export, mirrored from access/walsegment.h.
#pragma once

#include "pg/patch.hpp"

extern "C" {
#include "access/xlogdefs.h"
#if __has_include("access/walsegment.h")
#include "access/walsegment.h"
#endif
}

namespace waltune::segment {

enum class Event : int { created, finished, recycled, removed, cleaned_up, awaited, uncached };

struct EventApi {
    std::uint32_t version;
    void (*hook)(Event event, XLogSegNo segno, uint64 microseconds);
};

enum class Installation : int { installed, unwanted, failed };

struct SpareApi {
    std::uint32_t version;
    Installation (*install)(const char* temporary_path, XLogSegNo segno);
};

enum class CachePolicy : int { automatic, keep, drop };

struct CacheApi {
    std::uint32_t version;
    CachePolicy policy;
};

inline constinit pg::Patch<EventApi> event_patch{"0401-segment", "XLogSegmentEvents", 1};
inline constinit pg::Patch<const SpareApi> spare_patch{"0402-segment", "XLogSpares", 1};
inline constinit pg::Patch<CacheApi> cache_patch{"0403-segment", "XLogSegmentCache", 1};

// Only the whole part's header declares everything.
#ifdef XLOG_SEGMENT_CACHE_VERSION
static_assert(sizeof(EventApi) == sizeof(XLogSegmentEventInterface) &&
              offsetof(EventApi, hook) == offsetof(XLogSegmentEventInterface, hook));
static_assert(sizeof(SpareApi) == sizeof(XLogSpareInterface) &&
              offsetof(SpareApi, install) == offsetof(XLogSpareInterface, install));
static_assert(sizeof(CacheApi) == sizeof(XLogCacheInterface) &&
              offsetof(CacheApi, policy) == offsetof(XLogCacheInterface, policy));
static_assert(static_cast<int>(Event::uncached) == XLOG_SEGMENT_UNCACHED);
static_assert(static_cast<int>(Installation::failed) == XLOG_SPARE_FAILED);
static_assert(static_cast<int>(CachePolicy::drop) == XLOG_CACHE_DROP);
#endif

} // namespace waltune::segment
