// When a session gives up early release, and when it takes it up again.
#include "release/model/free_flushes.hpp"

#include <gtest/gtest.h>

namespace waltune::release {
namespace {

constexpr std::uint64_t free_flush = 8'000;
constexpr std::uint64_t real_flush = 200'000;

FreeFlushes after(int commits, std::uint64_t ns, FreeFlushes flushes = {}) {
    for (int i = 0; i < commits; i++)
        flushes.commit_took(ns, true);
    return flushes;
}

TEST(ReleaseFreeFlushes, FollowTheDeviceBothWays) {
    EXPECT_FALSE(after(1000, real_flush).prevail());
    const FreeFlushes flushes = after(20, free_flush, after(1000, real_flush));
    EXPECT_TRUE(flushes.prevail());
    EXPECT_FALSE(after(20, real_flush, after(1000, free_flush, flushes)).prevail());
}

TEST(ReleaseFreeFlushes, TakeLongerToPrevailWithoutContention) {
    FreeFlushes flushes;
    for (int commits = 1; commits <= 100; commits++) {
        flushes.commit_took(free_flush, false);
        EXPECT_EQ(flushes.prevail(), commits >= 96) << commits;
    }
}

TEST(ReleaseFreeFlushes, PrevailThoughMostCommitsLoseTheirCpu) {
    FreeFlushes flushes;
    for (int round = 0; round < 100; round++) {
        flushes = after(3, 100 * real_flush, after(1, free_flush, flushes));
        EXPECT_TRUE(round < 20 || flushes.prevail()) << round;
    }
}

TEST(ReleaseFreeFlushes, AreNotConcludedFromAFewFastCommits) {
    FreeFlushes flushes;
    for (int round = 0; round < 100; round++) {
        flushes = after(3, free_flush, after(20, real_flush, flushes));
        EXPECT_FALSE(flushes.prevail()) << round;
    }
}

} // namespace
} // namespace waltune::release
