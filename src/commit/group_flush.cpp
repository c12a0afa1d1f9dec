#include "pg/server.hpp"

#include "commit/flush_stats.hpp"
#include "commit/group_flush.hpp"
#include "commit/model/gather_controller.hpp"
#include "commit/model/regularity.hpp"
#include "pg/commit_delay.hpp"
#include "pg/preload.hpp"
#include "pg/shmem.hpp"
#include "pg/timing.hpp"
#include "pg/wait_event.hpp"

extern "C" {
#include "access/xact.h"
#include "access/xlog.h"
#include "utils/timestamp.h"
}

namespace waltune::commit {
namespace {

enum Mode : std::uint8_t { off, queue, adaptive };

constexpr std::array<config_enum_entry, 4> modes{{{"off", off, false},
                                                  {"queue", queue, false},
                                                  {"adaptive", adaptive, false},
                                                  {nullptr, 0, false}}};

struct Shared {
    // Only the queue's leader touches it.
    GatherController controller;
    // Every committer reads this, so it is written only when it has changed much.
    alignas(pg::cache_line) std::atomic<std::uint64_t> flush_ns;
};

Shared* shared = nullptr;
Regularity my_regularity;
TimestampTz my_last_commit = 0;

void initialize(void*, void* memory) {
    shared = new (memory) Shared();
    queue_patch.api()->follow_wait_event = pg::new_wait_event("WalGroupFlush");
    queue_patch.api()->gather_wait_event = pg::new_wait_event("WalGroupGather");
}

bool is_regular() {
    const TimestampTz pause_us = GetCurrentTransactionStartTimestamp() - my_last_commit;
    return my_regularity.commits_as_regular(
        static_cast<std::uint64_t>(std::max<TimestampTz>(pause_us, 0)) * 1000,
        shared->flush_ns.load(std::memory_order_relaxed));
}

void count_and_note_commit(const FlushReport* report) {
    count_request(report);
    if (report->is_commit)
        my_last_commit = GetCurrentTimestamp();
}

void publish_flush_time(std::uint64_t flush_ns) {
    const std::uint64_t published = shared->flush_ns.load(std::memory_order_relaxed);
    if (std::max(flush_ns, published) - std::min(flush_ns, published) > published / 8)
        shared->flush_ns.store(flush_ns, std::memory_order_relaxed);
}

bool commit_delay_applies() { return CommitDelay > 0 && enableFsync; }

void plan_next_flush(const FlushGroup* group, FlushPlan* plan) {
    if (commit_delay_applies())
        return;
    const GatherPlan chosen = shared->controller.plan_after({.now_ns = pg::now_ns(),
                                                             .flush_ns = group->flush_ns,
                                                             .released = group->size,
                                                             .waiting = group->waiting,
                                                             .regulars = group->regulars,
                                                             .timed_out = group->timed_out});
    publish_flush_time(shared->controller.flush_ns());
    *plan = {.regulars = chosen.regulars, .timeout_ns = chosen.timeout_ns};
}

void assign_mode(int mode) {
    if (auto* api = report_patch.api())
        api->report_hook = mode == adaptive ? count_and_note_commit : count_request;
    if (auto* api = queue_patch.api()) {
        api->enabled = mode != off;
        api->group_hook = count_group;
        api->is_regular_hook = mode == adaptive ? is_regular : nullptr;
        api->plan_hook = mode == adaptive ? plan_next_flush : nullptr;
    }
}

const char* about_commit_delay() {
    if (!commit_delay_applies())
        return nullptr;
    if (queue_patch.api()->plan_hook == nullptr)
        return psprintf("The leader sleeps for commit_delay = %d.", CommitDelay);
    return psprintf("commit_delay = %d wins: the leader sleeps for that and does not gather by "
                    "itself. Set it to 0 to let it.",
                    CommitDelay);
}

constinit pg::Setting group_flush{.name = "waltune.group_flush",
                                  .description =
                                      "Selects how committers wait for the WAL to be flushed.",
                                  .context = PGC_SIGHUP,
                                  .values = pg::one_of(modes.data()),
                                  .needs = &queue_patch,
                                  .on_assign = assign_mode,
                                  .remark = about_commit_delay};

} // namespace

void init_group_flush() {
    pg::define<group_flush>();
    if (!pg::preloaded())
        return;
    init_flush_stats();
    if (queue_patch.present())
        pg::request_shmem(
            {"pg_waltune group flush", [](void*) { return sizeof(Shared); }, initialize});
}

} // namespace waltune::commit
