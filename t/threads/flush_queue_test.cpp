// xlogflushqueue.c, with a counter for the WAL.

#include "processes.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <mutex>

extern "C" {
#include "postgres.h"

#include "access/xlogflushgather_api.h"
#include "access/xlogflushqueue.h"
#include "access/xlogflushqueue_api.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "storage/sleepcount.h"
}

namespace threads {
namespace {

constexpr int requests_each = 10;

// Relaxed, so that they order nothing for the queue.
std::atomic<XLogRecPtr> inserted;
std::atomic<XLogRecPtr> flushed;

std::mutex write_lock;

// Plain variables that only the holder of that lock touches.
struct {
    std::uint64_t groups;
    std::uint64_t completed_gathers;
    std::uint64_t timeouts;
} leader;

thread_local Random* my_random;

bool is_flushed(XLogRecPtr record) {
    maybe_yield(*my_random);
    return record <= flushed.load(std::memory_order_relaxed);
}

void count_group(uint32 /*size*/) {
    leader.groups++;
    // Others arrive between the end of the lead and the release of the lock.
    maybe_yield(*my_random);
}

void plan_at_random(const XLogFlushOutcome* outcome, XLogFlushPlan* plan) {
    EXPECT_LT(outcome->waiting, static_cast<uint32>(process_count));
    if (outcome->gathered)
        (outcome->timed_out ? leader.timeouts : leader.completed_gathers)++;
    plan->regulars = (*my_random)() % (process_count + 2);
    plan->timeout_ns = (*my_random)() % 400'000;
}

void lead(XLogRecPtr record) {
    XLogFlushReport report{};
    XLogFlushQueueLead();
    if (!is_flushed(record)) {
        const XLogRecPtr upto = inserted.load(std::memory_order_relaxed);
        report.flush_began_at = SleepClockNow();
        maybe_yield(*my_random);
        flushed.store(upto, std::memory_order_relaxed);
        report.flushed = true;
        report.flush_ns = SleepClockNow() - report.flush_began_at;
    }
    XLogFlushQueueRelease(flushed.load(std::memory_order_relaxed), &report);
}

// The loop of XLogFlush().
void request_flushes(Random& random) {
    my_random = &random;
    for (int i = 0; i < requests_each; i++) {
        XLogFlushQueueRequest request{.record =
                                          inserted.fetch_add(1, std::memory_order_relaxed) + 1,
                                      .is_commit = random() % 16 != 0,
                                      .counted = false};
        while (!is_flushed(request.record)) {
            if (XLogFlushQueueFollow(&request))
                continue;
            if (write_lock.try_lock())
                lead(request.record);
            else
                const std::lock_guard wait_until_free(write_lock);
        }
    }
}

class FlushQueue : public testing::Test {
    void SetUp() override {
        XLogFlushQueueShmemInit();
        leader = {};
        xlog_flush_queue_api.group_hook = count_group;
        xlog_flush_gather_api.plan_hook = nullptr;
        xlog_flush_gather_api.is_regular_hook = [] { return (*my_random)() % 8 != 0; };
    }
};

TEST_F(FlushQueue, LosesNoWakeUp) {
    EXPECT_GT(run_processes(request_flushes), 0U);
    EXPECT_LT(leader.groups, std::uint64_t{rounds} * process_count * requests_each);
    EXPECT_EQ(leader.completed_gathers + leader.timeouts, 0U);
}

TEST_F(FlushQueue, DoesSoUnderAnyPlan) {
    xlog_flush_gather_api.plan_hook = plan_at_random;
    run_processes(request_flushes);
    EXPECT_GT(leader.completed_gathers, 0U);
    EXPECT_GT(leader.timeouts, 0U);
}

} // namespace
} // namespace threads

LWLock WALWriteLock[1];

void LWLockRelease(LWLock* /*lock*/) { threads::write_lock.unlock(); }
