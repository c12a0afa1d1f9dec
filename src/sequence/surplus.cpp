// Two background workers, neither of which runs unless it has work. A watcher lives for as long as
// any sequence has a batch. For a database with expired batches it starts a returner, which logs
// each of those sequences as it stands. The watcher itself is in no database, so that it never
// holds up dropping or copying one.
//
// Nothing here is needed for the guarantee: a surplus that stays only makes a crash skip more.
#include "sequence/surplus.hpp"

#include "pg/injection.hpp"
#include "pg/latch.hpp"
#include "pg/shmem.hpp"
#include "pg/timing.hpp"
#include "sequence/paces.hpp"
#include "sequence/page.hpp"
#include "sequence/records.hpp"

extern "C" {
#include "access/genam.h"
#include "access/relation.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_database.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"
}

namespace waltune::sequence {
namespace {

constexpr std::int64_t nap_ms = 250;
constexpr std::uint64_t lease_ns = 3000 * millisecond_ns;

// A lease rather than a flag, because a watcher can fail to start without anyone being told.
std::atomic<std::uint64_t>* watched_until_ns = nullptr;

bool take_lease() {
    const std::uint64_t now = pg::now_ns();
    std::uint64_t until = watched_until_ns->load();
    return until < now && watched_until_ns->compare_exchange_strong(until, now + lease_ns);
}

BackgroundWorker worker_for(const char* name, const char* function) {
    BackgroundWorker worker{};
    worker.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION;
    worker.bgw_start_time = BgWorkerStart_RecoveryFinished;
    worker.bgw_restart_time = BGW_NEVER_RESTART;
    strlcpy(worker.bgw_name, name, sizeof(worker.bgw_name));
    strlcpy(worker.bgw_type, name, sizeof(worker.bgw_type));
    strlcpy(worker.bgw_library_name, "pg_waltune", sizeof(worker.bgw_library_name));
    strlcpy(worker.bgw_function_name, function, sizeof(worker.bgw_function_name));
    return worker;
}

void nap() {
    watched_until_ns->store(pg::now_ns() + lease_ns);
    pg::wait_for_latch(nap_ms);
    CHECK_FOR_INTERRUPTS();
    if (ShutdownRequestPending != 0) {
        watched_until_ns->store(0);
        proc_exit(0);
    }
}

// A process that is in no database has no indexes, and so no system caches.
bool database_exists(Oid database) {
    const MemoryContext context = CurrentMemoryContext;
    StartTransactionCommand();
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_database_oid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(database));
    Relation catalog = relation_open(DatabaseRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 1, &key);
    const bool exists = systable_getnext(scan) != nullptr;
    systable_endscan(scan);
    relation_close(catalog, AccessShareLock);
    CommitTransactionCommand();
    MemoryContextSwitchTo(context);
    return exists;
}

// Without a free slot for the worker, the batches stay expired until the next round.
void run_returner(Oid database) {
    BackgroundWorker worker =
        worker_for("pg_waltune sequence returner", "waltune_sequence_returner");
    worker.bgw_main_arg = ObjectIdGetDatum(database);
    worker.bgw_notify_pid = MyProcPid;
    BackgroundWorkerHandle* handle = nullptr;
    if (!RegisterDynamicBackgroundWorker(&worker, &handle))
        return;
    pid_t pid = 0;
    while (GetBackgroundWorkerPid(handle, &pid) != BGWH_STOPPED)
        nap();
}

void watch_one_round() {
    nap();
    const List* databases = databases_with_expired_batches();
    for (int i = 0; i < list_length(databases); i++) {
        const Oid database = list_nth_oid(databases, i);
        if (database_exists(database))
            run_returner(database);
        else
            give_up_expired_batches(database);
    }
}

// The lease ends before the last look, so whoever logs a batch after that starts a new watcher.
bool keep_watching() {
    if (any_sequence_has_batch())
        return true;
    watched_until_ns->store(0);
    return any_sequence_has_batch() && take_lease();
}

void give_back(Relation sequence) {
    LockedPage page(sequence);
    // A fetch may have logged a new batch since this one was given up.
    if (page.state().log_cnt > 0 && batch_of(RelationGetRelid(sequence)) == 0)
        log_exactly(sequence, page);
    page.release();
}

void give_back_unless_locked(Oid sequence_id) {
    if (!ConditionalLockRelationOid(sequence_id, RowExclusiveLock)) {
        expire_again(sequence_id);
        return;
    }
    if (Relation relation = try_relation_open(sequence_id, NoLock)) {
        if (is_logged_sequence(relation))
            give_back(relation);
        relation_close(relation, NoLock);
    }
    UnlockRelationOid(sequence_id, RowExclusiveLock);
}

} // namespace

void install_surplus_watch() { pg::request_shared("pg_waltune sequence watch", watched_until_ns); }

void watch_for_surplus() {
    if (!take_lease())
        return;
    BackgroundWorker worker = worker_for("pg_waltune sequence watcher", "waltune_sequence_watcher");
    RegisterDynamicBackgroundWorker(&worker, nullptr);
}

extern "C" PGDLLEXPORT void waltune_sequence_watcher(Datum) {
    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    BackgroundWorkerUnblockSignals();
    BackgroundWorkerInitializeConnection(nullptr, nullptr, 0);

    const MemoryContext round =
        AllocSetContextCreate(TopMemoryContext, "sequence watcher", ALLOCSET_SMALL_SIZES);
    MemoryContextSwitchTo(round);
    do {
        watch_one_round();
        MemoryContextReset(round);
    } while (keep_watching());
}

extern "C" PGDLLEXPORT void waltune_sequence_returner(Datum database) {
    pqsignal(SIGTERM, die);
    BackgroundWorkerUnblockSignals();

    // First, so that a returner that fails is not started again and again.
    MemoryContextSwitchTo(TopMemoryContext);
    const List* sequences = give_up_expired_batches(DatumGetObjectId(database));
    BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(database), InvalidOid,
                                              BGWORKER_BYPASS_ALLOWCONN);

    StartTransactionCommand();
    pg::injection_point("waltune-before-giving-back");
    for (int i = 0; i < list_length(sequences); i++) {
        CHECK_FOR_INTERRUPTS();
        give_back_unless_locked(list_nth_oid(sequences, i));
    }
    pg::injection_point("waltune-after-giving-back");
    XLogFlush(XactLastRecEnd);
    CommitTransactionCommand();
}

} // namespace waltune::sequence
