#include "pg/server.hpp"

#include "commit/committer.hpp"
#include "commit/flush_stats.hpp"
#include "commit/group_flush.hpp"
#include "commit/model/gather_controller.hpp"
#include "commit/wait_stats.hpp"
#include "pg/commit_delay.hpp"
#include "pg/hook.hpp"
#include "pg/preload.hpp"
#include "pg/settings.hpp"
#include "pg/shmem.hpp"
#include "pg/wait_event.hpp"

extern "C" {
#include "access/xlog.h"
}

namespace waltune::commit {
namespace {

enum Mode : std::uint8_t { off, queue, adaptive };

constexpr std::array<config_enum_entry, 4> modes{{{"off", off, false},
                                                  {"queue", queue, false},
                                                  {"adaptive", adaptive, false},
                                                  {nullptr, 0, false}}};

struct Shared {
    // WALWriteLock protects it.
    GatherController controller;
    // Every committer reads this, so it is written only when it has changed much.
    alignas(pg::cache_line) std::atomic<std::uint64_t> flush_ns;
};

Shared* shared = nullptr;
bool gathering = false;

bool is_regular() {
    if (gathering)
        return commits_as_regular(shared->flush_ns.load(std::memory_order_relaxed));
    return pg::earlier<is_regular> != nullptr && pg::earlier<is_regular>();
}

void note_request(const XLogFlushReport* report) {
    count_request(report);
    collect_waits();
    if (gathering && report->is_commit)
        note_commit_flushed();
}

void publish_flush_time(std::uint64_t flush_ns) {
    const std::uint64_t published = shared->flush_ns.load(std::memory_order_relaxed);
    if (std::max(flush_ns, published) - std::min(flush_ns, published) > published / 8)
        shared->flush_ns.store(flush_ns, std::memory_order_relaxed);
}

bool commit_delay_applies() { return CommitDelay > 0 && enableFsync; }

void plan_next_flush(const XLogFlushOutcome* flush, XLogFlushPlan* plan) {
    count_gather(flush);
    if (!gathering || commit_delay_applies())
        return;
    const GatherPlan chosen = shared->controller.plan_after({.now_ns = flush->ended_at,
                                                             .flush_ns = flush->flush_ns,
                                                             .standby_ns = last_standby_wait_ns(),
                                                             .released = flush->served,
                                                             .waiting = flush->waiting,
                                                             .regulars = flush->regulars,
                                                             .timed_out = flush->timed_out});
    publish_flush_time(shared->controller.flush_ns());
    *plan = {.regulars = chosen.regulars, .timeout_ns = chosen.timeout_ns};
}

void assign_mode(int mode) {
    if (auto* api = queue_patch.api())
        api->enabled = mode != off;
    gathering = mode == adaptive && gather_patch.present();
}

const char* about_gathering();

constinit pg::Setting group_flush{.name = "waltune.group_flush",
                                  .description =
                                      "Selects how committers wait for the WAL to be flushed.",
                                  .context = PGC_SIGHUP,
                                  .values = pg::one_of(modes.data()),
                                  .needs = &queue_patch,
                                  .on_assign = assign_mode,
                                  .remark = about_gathering};

const char* about_gathering() {
    if (group_flush.value() == adaptive && !gather_patch.present())
        return psprintf("It only queues. %s", gather_patch.problem());
    if (!commit_delay_applies())
        return nullptr;
    if (!gathering)
        return psprintf("The leader sleeps for commit_delay = %d.", CommitDelay);
    return psprintf("commit_delay = %d wins: the leader sleeps for that and does not gather by "
                    "itself. Set it to 0 to let it.",
                    CommitDelay);
}

} // namespace

void init_group_flush() {
    pg::define<group_flush>();
    if (!pg::preloaded())
        return;
    init_flush_stats();
    init_wait_stats();
    if (auto* api = report_patch.api())
        pg::chain<note_request>(api->report_hook);
    if (auto* api = queue_patch.api())
        pg::chain<count_group>(api->group_hook);
    if (auto* api = gather_patch.api()) {
        pg::take_over<is_regular>(api->is_regular_hook);
        pg::chain<plan_next_flush>(api->plan_hook);
        init_committer();
        pg::request_shared("pg_waltune group flush", shared);
        pg::request_wait_event("WalGroupGather", api->wait_event);
    }
}

} // namespace waltune::commit
