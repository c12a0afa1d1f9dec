#include "segment/worker.hpp"

#include "pg/shmem.hpp"
#include "segment/model/spares.hpp"
#include "segment/worker_state.hpp"

extern "C" {
#include "access/xlog.h"
#include "postmaster/bgworker.h"
}

namespace waltune::segment {
namespace {

constexpr const char* worker_name = "pg_waltune segment worker";

} // namespace

// Registered whatever the setting says, because a reload can turn that on.
void request_worker() {
    pg::request_shared(worker_name, worker_state);
    if (!spare_patch.present() || !IsPostmasterEnvironment)
        return;

    BackgroundWorker worker{};
    worker.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION;
    worker.bgw_start_time = BgWorkerStart_RecoveryFinished;
    worker.bgw_restart_time = 1;
    strlcpy(worker.bgw_name, worker_name, sizeof(worker.bgw_name));
    strlcpy(worker.bgw_type, worker_name, sizeof(worker.bgw_type));
    strlcpy(worker.bgw_library_name, "pg_waltune", sizeof(worker.bgw_library_name));
    strlcpy(worker.bgw_function_name, "waltune_segment_worker", sizeof(worker.bgw_function_name));
    RegisterBackgroundWorker(&worker);
}

void tell_worker(XLogSegmentEvent event, XLogSegNo segno) {
    if (event == XLOG_SEGMENT_CLEANED_UP)
        worker_state->oldest = segno;
    else if (event == XLOG_SEGMENT_FINISHED)
        worker_state->after_finished = segno + 1;
    else
        return;
    if (Latch* latch = worker_state->latch; latch != nullptr && worker_state->wants_waking)
        SetLatch(latch);
}

const char* worker_obstacle() {
    if (RecoveryInProgress())
        return "A standby makes no spares; the worker starts at promotion.";
    if (!IsUnderPostmaster)
        return "Single-user mode has no background workers.";
    if (worker_state == nullptr)
        return psprintf("%s %s", event_patch.problem(), event_patch.cure());
    if (worker_state->latch == nullptr)
        return "The worker is not running. If that lasts, see the server log; "
               "\"max_worker_processes\" may be too low.";
    switch (worker_state->hindrance) {
    case Hindrance::disk_space:
        return psprintf("The disk is nearly full. The next spare needs %d MB free for pg_wal.",
                        static_cast<int>(worker_state->space_needed / model::megabyte));
    case Hindrance::failure:
        return "The worker could not make a segment and will try again; see the server log.";
    default:
        return nullptr;
    }
}

bool is_held_back_by_max_wal_size() {
    return worker_state != nullptr && worker_state->hindrance == Hindrance::max_wal_size;
}

const char* worker_remark() {
    if (!is_held_back_by_max_wal_size())
        return nullptr;
    return "Fewer are ready, because more would exceed \"max_wal_size\"; raise it to have them "
           "all.";
}

} // namespace waltune::segment
