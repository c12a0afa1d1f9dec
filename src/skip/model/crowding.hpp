// Corrects a commit's time for the paths that the commits around it took.
//
// The WAL is one queue, and a commit that syncs its files waits in it too, for its commit record.
// Judged by its own time alone, each commit would join that queue however long it is, although all
// would finish sooner if all synced. So the wait behind logged pages is charged to the WAL path,
// and a commit that had the WAL to itself is priced as if its neighbours had logged as well.
#pragma once

#include <algorithm>

namespace waltune::skip {

// How many pages take about as long to log as a flush takes with none. The learned prices cannot
// say: a load that repeats one size does not tell the two apart.
inline constexpr double pages_worth_a_flush = 256;

// A flush that had `pages_ahead` logged pages to wait for, as it would have been without them.
inline double flush_without_backlog(double ms, double pages_ahead) {
    return ms * pages_worth_a_flush / (pages_worth_a_flush + pages_ahead);
}

// The time to log `pages` while `logging` of `committing` commits did so, had they all.
inline double wal_time_if_all_logged(double ms, double pages, double logging, double committing) {
    return ms * (pages_worth_a_flush + (pages * std::max(logging, committing))) /
           (pages_worth_a_flush + (pages * logging));
}

} // namespace waltune::skip
