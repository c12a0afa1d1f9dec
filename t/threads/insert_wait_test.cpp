// xloginsertlock.c, with flags for the insertion locks.

#include "processes.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <vector>

extern "C" {
#include "postgres.h"

#include "access/xloginsertlock.h"
}

namespace threads {
namespace {

constexpr int records_each = 10;

struct Lock {
    std::atomic<bool> held;
    int records; // the holder's
};

std::vector<Lock> locks;
thread_local Random* my_random;

int try_locks(int first) {
    const int count = static_cast<int>(locks.size());
    maybe_yield(*my_random);
    for (int i = 0; i < count; i++) {
        const int number = (first + i) % count;
        std::atomic<bool>& held = locks[number].held;
        if (!held.load(std::memory_order_relaxed) && !held.exchange(true))
            return number;
    }
    maybe_yield(*my_random);
    return -1;
}

void insert_records(Random& random) {
    my_random = &random;
    int number = 0;
    for (int i = 0; i < records_each; i++) {
        const int acquired = try_locks(number);
        number = acquired >= 0 ? acquired : XLogInsertSleepForAnyLock(number, try_locks);
        locks[number].records++;
        maybe_yield(random);
        EXPECT_TRUE(locks[number].held.exchange(false));
        XLogInsertLockReleased(number);
    }
}

class InsertWait : public testing::TestWithParam<std::size_t> {};

TEST_P(InsertWait, LosesNoWakeUp) {
    XLogInsertWaitShmemInit();
    locks = std::vector<Lock>(GetParam());
    const std::uint64_t sleeps = run_processes(insert_records);

    int records = 0;
    for (const Lock& lock : locks)
        records += lock.records;
    EXPECT_EQ(records, rounds * process_count * records_each);
    EXPECT_EQ(pg_atomic_read_u32(XLogInsertSleepers), 0U);
    EXPECT_GT(sleeps, 0U);
}

INSTANTIATE_TEST_SUITE_P(Locks, InsertWait, testing::Values(1, 2));

} // namespace
} // namespace threads
