// xlogflushqueue.c, with a counter for the WAL.

#include "processes.hpp"

#include <gtest/gtest.h>

#include <atomic>

extern "C" {
#include "postgres.h"

#include "access/xlogflush.h"
}

namespace threads {
namespace {

constexpr int requests_each = 10;

// Relaxed, so that they order nothing for the queue.
std::atomic<XLogRecPtr> inserted;
std::atomic<XLogRecPtr> flushed;

// Plain variables that only the leader touches: the queue alone keeps them free of races.
struct {
    bool leading;
    std::uint64_t groups;
    std::uint64_t completed_gathers;
    std::uint64_t timeouts;
} leader;

thread_local Random* my_random;

bool is_flushed(XLogRecPtr record) {
    maybe_yield(*my_random);
    return record <= flushed.load(std::memory_order_relaxed);
}

void end_group(const XLogFlushGroup* group) {
    EXPECT_TRUE(leader.leading);
    EXPECT_LE(group->size + group->waiting, static_cast<uint32>(process_count));
    leader.leading = false;
    leader.groups++;
    if (group->gathered)
        (group->timed_out ? leader.timeouts : leader.completed_gathers)++;
    // Followers arrive between the taking of the list and the vacating of the lead.
    maybe_yield(*my_random);
}

void plan_at_random(const XLogFlushGroup* /*group*/, XLogFlushPlan* plan) {
    plan->regulars = (*my_random)() % (process_count + 2);
    plan->timeout_ns = (*my_random)() % 200'000;
}

void lead(XLogRecPtr record, XLogFlushReport& report) {
    EXPECT_FALSE(leader.leading) << "two leaders";
    leader.leading = true;
    if (!is_flushed(record)) {
        const XLogRecPtr upto = inserted.load(std::memory_order_relaxed);
        maybe_yield(*my_random);
        flushed.store(upto, std::memory_order_relaxed);
        report.flushed = true;
    }
    XLogFlushQueueLeave(flushed.load(std::memory_order_relaxed), &report);
}

void request_flushes(Random& random) {
    my_random = &random;
    for (int i = 0; i < requests_each; i++) {
        const XLogRecPtr record = inserted.fetch_add(1, std::memory_order_relaxed) + 1;
        XLogFlushReport report{};
        report.is_commit = random() % 16 != 0;
        if (XLogFlushQueueEnter(record, report.is_commit, is_flushed))
            lead(record, report);
        ASSERT_LE(record, flushed.load(std::memory_order_relaxed)) << "released before its flush";
    }
}

class FlushQueue : public testing::Test {
    void SetUp() override {
        XLogFlushQueueShmemInit();
        leader = {};
        xlog_flush_queue_api.group_hook = end_group;
        xlog_flush_queue_api.plan_hook = nullptr;
        xlog_flush_queue_api.is_regular_hook = [] { return (*my_random)() % 8 != 0; };
    }
};

TEST_F(FlushQueue, ReleasesEveryoneAndNobodyEarly) {
    EXPECT_GT(run_processes(request_flushes), 0U);
    EXPECT_LT(leader.groups, std::uint64_t{rounds} * process_count * requests_each);
    EXPECT_EQ(leader.completed_gathers + leader.timeouts, 0U);
}

TEST_F(FlushQueue, DoesSoUnderAnyPlan) {
    xlog_flush_queue_api.plan_hook = plan_at_random;
    run_processes(request_flushes);
    EXPECT_GT(leader.completed_gathers, 0U);
    EXPECT_GT(leader.timeouts, 0U);
}

} // namespace
} // namespace threads
