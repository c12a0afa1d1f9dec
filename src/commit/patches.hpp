// What the commit patches export. These structs mirror access/xloginsertlock.h and
// access/xlogflush.h, which a stock server's headers lack.
#pragma once

#include "pg/patch.hpp"

namespace waltune::commit {

inline constexpr int default_insert_locks = 8;
inline constexpr int max_insert_locks = 128;

struct InsertLockStats {
    std::uint64_t acquisitions;
    std::uint64_t sleeps;
    std::uint64_t sleep_ns;
    std::uint64_t finish_waits;
    std::uint64_t finish_wait_ns;
};

struct InsertLockApi {
    std::uint32_t version;
    int num_locks;
    bool track_timing;
    void (*read_stats)(int lock, InsertLockStats* stats);
};

struct InsertWaitApi {
    std::uint32_t version;
    bool scalable;
};

struct FlushReport {
    bool is_commit;
    bool flushed;
    bool timed;
    std::uint32_t sleeps;
    std::uint64_t flush_ns;
    std::uint64_t total_ns;
};

struct FlushReportApi {
    std::uint32_t version;
    bool track_timing;
    void (*report_hook)(const FlushReport* report);
};

struct FlushGroup {
    std::uint32_t size;
    std::uint32_t waiting;
    std::uint32_t regulars;
    bool gathered;
    bool timed_out;
    std::uint64_t gather_ns;
    std::uint64_t flush_ns;
};

struct FlushPlan {
    std::uint32_t regulars;
    std::uint64_t timeout_ns;
};

struct FlushQueueApi {
    std::uint32_t version;
    bool enabled;
    std::uint32_t follow_wait_event;
    std::uint32_t gather_wait_event;
    bool (*is_regular_hook)();
    void (*group_hook)(const FlushGroup* group);
    void (*plan_hook)(const FlushGroup* group, FlushPlan* plan);
};

inline constinit pg::Patch<InsertLockApi> insert_lock_patch{"0301-commit", "xlog_insert_lock_api",
                                                            1};
inline constinit pg::Patch<InsertWaitApi> insert_wait_patch{"0302-commit", "xlog_insert_wait_api",
                                                            1};
inline constinit pg::Patch<FlushReportApi> report_patch{"0303-commit", "xlog_flush_report_api", 1};
inline constinit pg::Patch<FlushQueueApi> queue_patch{"0304-commit", "xlog_flush_queue_api", 1};

} // namespace waltune::commit
