// A session gives back its batches when it ends, which covers a shutdown, single-user mode and a
// database that is about to be copied or dropped. For a session that stays there is a background
// worker. It runs only while some sequence has a batch, and waits in no database. When a batch
// expires it enters that database, logs its sequences as they stand, and leaves the rest to a
// successor.
//
// Nothing here is needed for the guarantee: a surplus that stays only makes a crash skip more.
#include "sequence/surplus.hpp"

#include "pg/injection.hpp"
#include "pg/latch.hpp"
#include "pg/shmem.hpp"
#include "pg/timing.hpp"
#include "pg/worker.hpp"
#include "sequence/paces.hpp"
#include "sequence/page.hpp"
#include "sequence/records.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_database.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "storage/pmsignal.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"
}

namespace waltune::sequence {
namespace {

constexpr std::int64_t nap_ms = 250;
constexpr std::uint64_t lease_ns = 3000 * millisecond_ns;

// A lease rather than a flag, because a worker can fail to start without anyone being told.
std::atomic<std::uint64_t>* watched_until_ns = nullptr;

bool has_left_batches = false;

bool take_lease() {
    const std::uint64_t now = pg::now_ns();
    std::uint64_t until = watched_until_ns->load();
    return until < now && watched_until_ns->compare_exchange_strong(until, now + lease_ns);
}

bool start_worker() {
    BackgroundWorker worker =
        pg::worker("pg_waltune sequence returner", "waltune_sequence_returner");
    return RegisterDynamicBackgroundWorker(&worker, nullptr);
}

// The lease ends before the last look, so whoever logs a batch after that starts a new worker.
bool keep_watching() {
    if (any_sequence_has_batch()) {
        watched_until_ns->store(pg::now_ns() + lease_ns);
        return true;
    }
    watched_until_ns->store(0);
    return any_sequence_has_batch() && take_lease();
}

// InvalidOid once there is no batch to wait for.
Oid await_expired_batch() {
    while (ShutdownRequestPending == 0 && keep_watching()) {
        if (const Oid database = database_with_expired_batch(); database != InvalidOid)
            return database;
        pg::wait_for_latch(nap_ms);
    }
    return InvalidOid;
}

// DROP DATABASE ... WITH (FORCE) ends only processes whose role its user has. Until the transaction
// that connects is over, its lock keeps that command out.
void take_role_of_owner(XactEvent event, void*) {
    if (event != XACT_EVENT_PRE_COMMIT)
        return;
    if (HeapTuple row = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId))) {
        MyProc->roleId = reinterpret_cast<Form_pg_database>(GETSTRUCT(row))->datdba;
        ReleaseSysCache(row);
    }
}

void give_back(Relation sequence) {
    LockedPage page(sequence);
    // A fetch may have logged a new batch since this one was given up.
    if (page.state().log_cnt > 0 && batch_of(RelationGetRelid(sequence)) == 0)
        log_exactly(sequence, page);
    page.release();
}

void give_back_unless_locked(Oid sequence_id) {
    // A rollback names tables too, and our lock must not get in their users' way.
    if (get_rel_relkind(sequence_id) != RELKIND_SEQUENCE)
        return;
    if (!ConditionalLockRelationOid(sequence_id, RowExclusiveLock)) {
        expire_again(sequence_id);
        watch_for_surplus();
        return;
    }
    if (Relation relation = try_relation_open(sequence_id, NoLock)) {
        if (is_logged_sequence(relation))
            give_back(relation);
        relation_close(relation, NoLock);
    }
    UnlockRelationOid(sequence_id, RowExclusiveLock);
}

void give_back(const List* sequences) {
    for (int i = 0; i < list_length(sequences); i++) {
        CHECK_FOR_INTERRUPTS();
        give_back_unless_locked(list_nth_oid(sequences, i));
    }
}

void give_back_own_batches(int, Datum) {
    // Any wait would now start the exit anew, and the server would abort a second time.
    if (!PostmasterIsAlive())
        return;
    // The abort may itself leave a batch.
    AbortOutOfAnyTransaction();
    if (!has_left_batches)
        return;
    StartTransactionCommand();
    give_back(give_up_own_batches());
    CommitTransactionCommand();
}

} // namespace

void install_surplus_watch() { pg::request_shared("pg_waltune sequence watch", watched_until_ns); }

void give_back_at_exit() { before_shmem_exit(give_back_own_batches, 0); }

void watch_for_surplus() {
    has_left_batches = true;
    // Without a free slot, the next batch tries again.
    if (take_lease() && !start_worker())
        watched_until_ns->store(0);
}

extern "C" PGDLLEXPORT void waltune_sequence_returner(Datum) {
    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    BackgroundWorkerUnblockSignals();
    const Oid database = await_expired_batch();
    pqsignal(SIGTERM, die);
    if (database == InvalidOid || ShutdownRequestPending != 0)
        return;

    // First, so that a worker that fails does not try these again.
    MemoryContextSwitchTo(TopMemoryContext);
    const List* sequences = give_up_expired_batches(database);
    if (sequences != NIL) {
        RegisterXactCallback(take_role_of_owner, nullptr);
        BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, BGWORKER_BYPASS_ALLOWCONN);
        StartTransactionCommand();
        pg::injection_point("waltune-before-giving-back");
        give_back(sequences);
        pg::injection_point("waltune-after-giving-back");
        XLogFlush(XactLastRecEnd);
        CommitTransactionCommand();
    }
    // Without a second slot, have the postmaster start the successor in this one.
    if (keep_watching() && !start_worker())
        proc_exit(1);
}

} // namespace waltune::sequence
