#include "pg/durability.hpp"

extern "C" {
#include "access/xact.h"
#include "access/xlog.h"
#include "replication/syncrep.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/proc.h"
}

namespace waltune::pg {
namespace {

int standby_wait_mode() {
    switch (synchronous_commit) {
    case SYNCHRONOUS_COMMIT_REMOTE_WRITE:
        return SYNC_REP_WAIT_WRITE;
    case SYNCHRONOUS_COMMIT_REMOTE_APPLY:
        return SYNC_REP_WAIT_APPLY;
    default:
        return SYNC_REP_WAIT_FLUSH;
    }
}

bool is_confirmed_by_standbys(XLogRecPtr lsn) {
    // The positions never go back, so most calls need no lock.
    static std::array<XLogRecPtr, NUM_SYNC_REP_WAIT_MODE> confirmed{};

    const int mode = standby_wait_mode();
    if (confirmed[mode] < lsn) {
        LWLockAcquire(SyncRepLock, LW_SHARED);
        confirmed[mode] = WalSndCtl->lsn[mode];
        LWLockRelease(SyncRepLock);
    }
    return confirmed[mode] >= lsn;
}

} // namespace

// As in SyncRepWaitForLSN, the shared flag rules: this backend may not have reloaded yet.
bool commit_needs_standby() {
    if (!SyncRepRequested())
        return false;
    const volatile WalSndCtlData* control = WalSndCtl;
#ifdef SYNC_STANDBY_INIT
    const int status = control->sync_standbys_status;
    if ((status & SYNC_STANDBY_INIT) == 0)
        return SyncRepStandbyNames != nullptr && SyncRepStandbyNames[0] != '\0';
    return (status & SYNC_STANDBY_DEFINED) != 0;
#else
    return control->sync_standbys_defined;
#endif
}

bool is_as_durable_as_a_commit(XLogRecPtr lsn) {
    return !XLogNeedsFlush(lsn) && (!commit_needs_standby() || is_confirmed_by_standbys(lsn));
}

bool standby_will_report(XLogRecPtr lsn) {
    SyncRepStandbyData* standbys = nullptr;
    const int count = SyncRepGetCandidateStandbys(&standbys);
    const bool any_behind = std::any_of(standbys, standbys + count,
                                        [lsn](const auto& standby) { return standby.flush < lsn; });
    pfree(standbys);
    return any_behind;
}

void wake_wal_writer() {
    const volatile PROC_HDR* global = ProcGlobal;
#if PG_VERSION_NUM >= 180000
    const ProcNumber writer = global->walwriterProc;
    if (writer != INVALID_PROC_NUMBER)
        SetLatch(&GetPGProcByNumber(writer)->procLatch);
#else
    if (Latch* latch = global->walwriterLatch)
        SetLatch(latch);
#endif
}

} // namespace waltune::pg
