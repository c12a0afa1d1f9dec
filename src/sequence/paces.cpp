#include "sequence/paces.hpp"

#include "pg/preload.hpp"
#include "pg/shmem.hpp"
#include "pg/timing.hpp"

extern "C" {
#include "common/hashfn.h"
#include "storage/spin.h"
}

namespace waltune::sequence {
namespace {

struct alignas(pg::cache_line) GuardedSet {
    GuardedSet() { SpinLockInit(&lock); }

    slock_t lock{};
    PaceSet set;
};

struct Shared {
    std::atomic<std::uint64_t> horizon_ns = shortest_horizon_ns;
    std::array<GuardedSet, 2048> sets;
};

Shared* shared = nullptr;

// `use` runs under a spinlock.
template <typename Use> void with_set(GuardedSet& guarded, Use use) {
    SpinLockAcquire(&guarded.lock);
    use(guarded.set);
    SpinLockRelease(&guarded.lock);
}

GuardedSet& set_of(SequenceId sequence) {
    const uint32 hash = murmurhash32(murmurhash32(sequence.database) ^ sequence.relation);
    return shared->sets[hash % shared->sets.size()];
}

template <typename Use> void with_pace(SequenceId sequence, Use use) {
    with_set(set_of(sequence), [&](PaceSet& set) {
        if (Pace* pace = set.find(sequence))
            use(*pace);
    });
}

// `visit` is given copies, with no lock held.
template <typename Visit> void for_each_batch(Visit visit) {
    for (GuardedSet& guarded : shared->sets) {
        PaceSet copy;
        with_set(guarded, [&](const PaceSet& set) { copy = set; });
        for (const PaceSet::Entry& entry : copy.entries)
            if (entry.pace.batch() > 0)
                visit(entry.sequence, entry.pace);
    }
}

} // namespace

void install_paces() { pg::request_shared("pg_waltune sequence paces", shared); }

Batches observe_pace(Oid sequence, const Position& position, XLogRecPtr page_lsn) {
    const SequenceId id{MyDatabaseId, sequence};
    const std::uint64_t now = pg::now_ns();
    const std::uint64_t horizon = shared->horizon_ns.load(std::memory_order_relaxed);
    Batches batches;
    with_set(set_of(id), [&](PaceSet& set) {
        if (Pace* pace = set.find_or_add(id, now)) {
            pace->observe(position, now);
            batches = {pace->present_batch(page_lsn, now),
                       pace->next_batch(position.increment, horizon, now)};
        }
    });
    return batches;
}

void note_paced_record(Oid sequence, XLogRecPtr lsn, int64 batch) {
    const std::uint64_t now = pg::now_ns();
    with_pace({MyDatabaseId, sequence}, [&](Pace& pace) { pace.note_record(lsn, batch, now); });
}

int64 batch_of(Oid sequence) {
    int64 batch = 0;
    with_pace({MyDatabaseId, sequence}, [&](const Pace& pace) { batch = pace.batch(); });
    return batch;
}

void expire_again(Oid sequence) {
    const std::uint64_t now = pg::now_ns();
    with_pace({MyDatabaseId, sequence}, [&](Pace& pace) { pace.expire_again(now); });
}

// A lost update only delays the horizon by one commit.
void note_commit_time(std::uint64_t ns) {
    const std::uint64_t horizon = shared->horizon_ns.load(std::memory_order_relaxed);
    if (const std::uint64_t next = next_horizon(horizon, ns); next != horizon)
        shared->horizon_ns.store(next, std::memory_order_relaxed);
}

bool any_sequence_has_batch() {
    bool found = false;
    for_each_batch([&](SequenceId, const Pace&) { found = true; });
    return found;
}

List* databases_with_expired_batches() {
    const std::uint64_t now = pg::now_ns();
    List* databases = NIL;
    for_each_batch([&](SequenceId sequence, const Pace& pace) {
        if (pace.has_expired(now))
            databases = list_append_unique_oid(databases, sequence.database);
    });
    return databases;
}

List* give_up_expired_batches(Oid database) {
    const std::uint64_t now = pg::now_ns();
    List* sequences = NIL;
    for_each_batch([&](SequenceId sequence, const Pace&) {
        bool expired = false;
        with_pace(sequence, [&](Pace& pace) {
            expired = sequence.database == database && pace.has_expired(now);
            if (expired)
                pace.give_up_batch();
        });
        if (expired)
            sequences = lappend_oid(sequences, sequence.relation);
    });
    return sequences;
}

WALTUNE_SQL_FUNCTION(waltune_sequence_batch) {
    pg::require_preloaded("waltune.sequence_batches");
    PG_RETURN_INT64(batch_of(PG_GETARG_OID(0)));
}

} // namespace waltune::sequence
