#include "pg/durability.hpp"

extern "C" {
#include "access/xact.h"
#include "replication/syncrep.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/proc.h"
}

namespace waltune::pg {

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
