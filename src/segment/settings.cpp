#include "segment/settings.hpp"

#include "pg/wal.hpp"
#include "segment/patches.hpp"
#include "segment/worker.hpp"

#include <fcntl.h>

namespace waltune::segment {
namespace {

constexpr config_enum_entry cache_policies[] = {
    {"auto", static_cast<int>(CachePolicy::automatic), false},
    {"keep", static_cast<int>(CachePolicy::keep), false},
    {"drop", static_cast<int>(CachePolicy::drop), false},
    {nullptr, 0, false},
};

void assign_cache_policy(int policy) {
    if (CacheApi* api = cache_patch.api())
        api->policy = static_cast<CachePolicy>(policy);
}

const char* cache_obstacle() {
#ifndef POSIX_FADV_DONTNEED
    if (wal_cache.as<CachePolicy>() == CachePolicy::drop)
        return "This operating system cannot be asked to release cached pages.";
#endif
    if (RecoveryInProgress())
        return "A standby keeps the WAL that it receives; the setting applies after promotion.";
    return pg::wal_cache_bypass();
}

} // namespace

constinit pg::Setting spare_segments{
    .name = "waltune.spare_segments",
    .description = "WAL segments that a background worker keeps ready ahead of insertion.",
    .context = PGC_SIGHUP,
    .values = pg::between(0, 1024, 0),
    .needs = &spare_patch,
    .obstacle = worker_obstacle,
    .remark = worker_remark,
};

constinit pg::Setting wal_cache{
    .name = "waltune.wal_cache",
    .description = "Whether a finished WAL segment leaves the operating system's cache.",
    .context = PGC_SIGHUP,
    .values = pg::one_of(cache_policies),
    .needs = &cache_patch,
    .on_assign = assign_cache_policy,
    .obstacle = cache_obstacle,
};

bool drops_finished_segments() {
    if (pg::wal_cache_bypass() != nullptr)
        return false;
    const auto policy = wal_cache.as<CachePolicy>();
    return policy == CachePolicy::drop || (policy == CachePolicy::automatic && !XLogIsNeeded());
}

} // namespace waltune::segment
