// A transaction with an XID waits in the server's own commit, so that its changes stay invisible
// meanwhile. That commit waits only if XactLastRecEnd is set, so we set it.
//
// A transaction without one has nothing to show to others. It waits just after its commit, for the
// sequence's record itself: a commit record would cost one more flush and one more round trip.
//
// Neither waits before the commit, where a cancel would be swallowed and the commit may yet fail.
#include "sequence/commit_wait.hpp"

#include "pg/timing.hpp"
#include "sequence/background_flush.hpp"
#include "sequence/paces.hpp"
#include "sequence/patches.hpp"
#include "sequence/standbys.hpp"
#include "sequence/stats.hpp"

extern "C" {
#include "access/xact.h"
#include "access/xlog.h"
#include "replication/syncrep.h"
}

namespace waltune::sequence {
namespace {

struct Transaction {
    XLogRecPtr awaited = InvalidXLogRecPtr;
    XLogRecPtr to_flush = InvalidXLogRecPtr;
    XLogRecPtr own_wal_end = InvalidXLogRecPtr;
    bool wrote_other_wal = false;
    bool committing = false;
    bool must_wait = false;       // for a sequence's record and nothing else
    std::uint64_t started_ns = 0; // of a wait for anything
};

Transaction transaction;

bool has_xid() { return TransactionIdIsValid(GetTopTransactionIdIfAny()); }

void arrange_wait() {
    if (transaction.awaited == InvalidXLogRecPtr)
        return;
    note_other_wal();
    if (has_xid() && transaction.wrote_other_wal) {
        if (synchronous_commit != SYNCHRONOUS_COMMIT_OFF)
            transaction.started_ns = pg::now_ns();
        return;
    }
    const Replication replication = replication_of(transaction.awaited);
    if (replication == Replication::done && !XLogNeedsFlush(transaction.awaited))
        return;

    // With synchronous_commit off, this is what has the WAL writer flush the record in due time.
    XactLastRecEnd = std::max(XactLastRecEnd, transaction.awaited);
    note_own_wal();
    if (synchronous_commit == SYNCHRONOUS_COMMIT_OFF)
        return;

    // Without the patches, no two backends may wait for a standby to confirm the same record.
    if (replication == Replication::needs_new_wal || !fetch_patch.present())
        GetTopTransactionId();
    transaction.must_wait = true;
    transaction.started_ns = pg::now_ns();
}

void finish_wait() {
    if (!has_xid()) {
        XLogFlush(transaction.awaited);
        SyncRepWaitForLSN(transaction.awaited, false);
    }
    const std::uint64_t waited_ns = pg::now_ns() - transaction.started_ns;
    note_commit_time(waited_ns);
    if (!transaction.must_wait)
        return;
    counters.add(Counter::commits_waited);
    if (pg::track_timing.is_on())
        counters.add(Counter::wait_ns, waited_ns);
}

void on_transaction_event(XactEvent event, void*) {
    switch (event) {
    case XACT_EVENT_PRE_COMMIT:
        transaction.committing = true;
        arrange_wait();
        break;
    case XACT_EVENT_COMMIT:
    case XACT_EVENT_ABORT:
    case XACT_EVENT_PREPARE: // has waited for its own record, which is later than any of ours
        if (transaction.to_flush != InvalidXLogRecPtr)
            flush_in_background(transaction.to_flush);
        if (event == XACT_EVENT_COMMIT && transaction.started_ns != 0)
            finish_wait();
        transaction = {};
        break;
    default:
        break;
    }
}

} // namespace

void install_commit_wait() { RegisterXactCallback(on_transaction_event, nullptr); }

void await_at_commit(XLogRecPtr lsn) {
    transaction.awaited = std::max(transaction.awaited, lsn);
    // Another module's callback, which runs after ours, has called nextval(). This can be under a
    // buffer lock, so take the plain way to a wait.
    if (transaction.committing) {
        XactLastRecEnd = std::max(XactLastRecEnd, lsn);
        GetTopTransactionId();
    }
}

bool commit_awaits(XLogRecPtr lsn) { return lsn <= transaction.awaited && !transaction.committing; }

void flush_after_transaction(XLogRecPtr lsn) { transaction.to_flush = lsn; }

bool commit_may_avoid_wait() {
    return XactLastRecEnd == InvalidXLogRecPtr && synchronous_commit != SYNCHRONOUS_COMMIT_OFF;
}

void note_other_wal() { transaction.wrote_other_wal |= XactLastRecEnd != transaction.own_wal_end; }

void note_own_wal() { transaction.own_wal_end = XactLastRecEnd; }

} // namespace waltune::sequence
