// The counters behind waltune.stat_skip.
#pragma once

#include "pg/counters.hpp"

namespace waltune::skip {

enum class Counter : std::uint8_t {
    commits,
    exploring_commits,
    wal_files,
    wal_pages,
    wal_ns,
    fsync_files,
    fsync_pages,
    fsync_ns,
    truncated_files,
    sync_scans,
    sync_scans_avoided,
    drop_scans,
    drop_scans_avoided,
    count
};

extern pg::Counters<Counter> counters;

// Requests the counters and hooks them to the patches that search the buffer pool.
void start_counting();

} // namespace waltune::skip
