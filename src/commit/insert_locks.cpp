#include "pg/server.hpp"

#include "commit/insert_locks.hpp"
#include "commit/patches.hpp"
#include "pg/counters.hpp"
#include "pg/preload.hpp"
#include "pg/rowset.hpp"
#include "pg/timing.hpp"

namespace waltune::commit {
namespace {

constexpr std::array<config_enum_entry, 3> wait_choices{
    {{"stock", 0, false}, {"scalable", 1, false}, {nullptr, 0, false}}};

void assign_lock_count(int count) {
    if (auto* api = insert_lock_patch.api())
        api->num_locks = count;
}

void assign_wait(int scalable) {
    if (auto* api = insert_wait_patch.api())
        api->scalable = scalable != 0;
}

void assign_timing(bool on) {
    if (auto* api = insert_lock_patch.api())
        api->track_timing = on;
}

constinit pg::Setting insert_locks{.name = "waltune.insert_locks",
                                   .description = "Sets the number of WAL insertion locks.",
                                   .context = PGC_POSTMASTER,
                                   .values = pg::between(1, max_insert_locks, default_insert_locks),
                                   .needs = &insert_lock_patch,
                                   .on_assign = assign_lock_count};

constinit pg::Setting insert_lock_wait{.name = "waltune.insert_lock_wait",
                                       .description =
                                           "Selects how WAL insertion locks are taken and awaited.",
                                       .context = PGC_SIGHUP,
                                       .values = pg::one_of(wait_choices.data()),
                                       .needs = &insert_wait_patch,
                                       .on_assign = assign_wait};

constexpr std::array fields{&InsertLockStats::acquisitions, &InsertLockStats::sleeps,
                            &InsertLockStats::sleep_ns, &InsertLockStats::finish_waits,
                            &InsertLockStats::finish_wait_ns};

// The server's counters never go down, so a reset remembers them.
struct Baselines {
    std::array<std::array<std::atomic<std::uint64_t>, fields.size()>, max_insert_locks> locks;
    std::atomic<TimestampTz> reset_at = pg::current_timestamp();
};

Baselines* baselines = nullptr;

InsertLockStats since_start(int lock) {
    InsertLockStats stats{};
    insert_lock_patch.api()->read_stats(lock, &stats);
    return stats;
}

InsertLockStats since_reset(int lock) {
    // The baseline first, so that a reset meanwhile cannot make a difference negative.
    InsertLockStats baseline{};
    for (std::size_t i = 0; i < fields.size(); i++)
        baseline.*fields[i] = baselines->locks[lock][i];
    InsertLockStats stats = since_start(lock);
    for (const auto field : fields)
        stats.*field -= baseline.*field;
    return stats;
}

void reset(void*) {
    for (int lock = 0; insert_lock_patch.present() && lock < insert_locks.value(); lock++) {
        const InsertLockStats stats = since_start(lock);
        for (std::size_t i = 0; i < fields.size(); i++)
            baselines->locks[lock][i] = stats.*fields[i];
    }
    baselines->reset_at = pg::current_timestamp();
}

} // namespace

void init_insert_locks() {
    pg::define<insert_locks>();
    pg::define<insert_lock_wait>();
    if (!pg::preloaded())
        return;
    pg::follow_track_timing(assign_timing);
    pg::request_shared("pg_waltune insertion locks", baselines);
    pg::add_resetter({"commit", reset});
}

WALTUNE_SQL_FUNCTION(waltune_stat_insert_locks) {
    pg::require_preloaded("waltune.stat_insert_locks");
    pg::RowSet rows(fcinfo);
    const pg::Time reset_at{baselines->reset_at};
    const auto number = [](std::uint64_t value) { return static_cast<std::int64_t>(value); };

    for (int lock = 0; lock < insert_locks.value(); lock++) {
        if (!insert_lock_patch.present()) {
            constexpr auto null = std::nullopt;
            rows.add(lock, null, null, null, null, null, reset_at);
            continue;
        }
        const InsertLockStats stats = since_reset(lock);
        rows.add(lock, number(stats.acquisitions), number(stats.sleeps),
                 pg::tracked_ms(number(stats.sleep_ns)), number(stats.finish_waits),
                 pg::tracked_ms(number(stats.finish_wait_ns)), reset_at);
    }
    return pg::RowSet::done();
}

} // namespace waltune::commit
