// What the skip part has seen, for waltune.advise().
#pragma once

#include <cstdint>
#include <optional>

namespace waltune::skip {

// Counts run from the last reset, and stay 0 where their patch is missing.
struct Summary {
    // The least size at which a table is better synced than WAL-logged, in the tablespace with the
    // most samples. Empty until both paths have been timed there.
    std::optional<std::int64_t> crossing_pages;
    // Commits that had new files to make durable, which happens only at wal_level=minimal.
    std::int64_t commits;
    // Scans of the pool by commits that synced new files.
    std::int64_t sync_scans;
    // Times that truncating or dropping files discarded buffers. Empty without the patch.
    std::optional<std::int64_t> truncations;
};

// The library must be preloaded.
Summary summary();

} // namespace waltune::skip
