#include "segment/worker.hpp"

#include "pg/injection.hpp"
#include "pg/latch.hpp"
#include "pg/shmem.hpp"
#include "pg/timing.hpp"
#include "segment/file_system.hpp"
#include "segment/model/spares.hpp"
#include "segment/settings.hpp"
#include "segment/spare_file.hpp"
#include "segment/stats.hpp"
#include "segment/wal_files.hpp"

extern "C" {
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
}

#include <utility>

namespace waltune::segment {
namespace {

constexpr const char* worker_name = "pg_waltune segment worker";

// What keeps the worker from making a segment that the setting asks for.
enum class Hindrance : std::uint8_t { none, max_wal_size, disk_space, failure };

struct Shared {
    std::atomic<Latch*> latch; // null while the worker is not running
    // The worker's own view of the setting, which a backend's may lag behind.
    std::atomic<bool> wants_waking;
    std::atomic<Hindrance> hindrance;
    std::atomic<std::uint64_t> space_needed; // for the next spare
    // The redo segment of the last checkpoint to have cleaned up, or 0. The control file's runs
    // ahead of this, and would have spares take the names that recycling is about to fill.
    std::atomic<XLogSegNo> oldest;
};

Shared* shared = nullptr;

void note_oldest_at_start() {
    XLogRecPtr redo = InvalidXLogRecPtr;
    TimeLineID timeline = 0;
    GetOldestRestartPoint(&redo, &timeline);
    XLogSegNo unknown = 0;
    shared->oldest.compare_exchange_strong(unknown, redo / wal_segment_size);
}

model::Window current_window() {
    return model::window(inserting_segment(), shared->oldest, spare_segments.value(),
                         max_wal_size_mb * model::megabyte, wal_segment_size);
}

class Worker {
public:
    [[noreturn]] void run();

private:
    void handle_interrupts();
    std::optional<XLogSegNo> next_to_make();
    bool is_held_back() const;
    Hindrance make_spares();
    bool fill(SpareFile& file);
    bool install(SpareFile& file);
    void pause(std::uint64_t busy_ns);
    void report(Hindrance hindrance);
    void back_off();

    XLogSegNo next_ = 0; // those before it exist or are in the past
    int failures_ = 0;   // in a row
    bool lacked_space_ = false;
    std::uint64_t owed_pause_ns_ = 0;
    XLogRecPtr inserted_ = InvalidXLogRecPtr; // after the last piece
};

void Worker::handle_interrupts() {
    CHECK_FOR_INTERRUPTS();
    // A worker that exits with 0 is not started again after pg_terminate_backend().
    if (ShutdownRequestPending)
        proc_exit(1);
    if (ConfigReloadPending) {
        ConfigReloadPending = false;
        const int former_spares = spare_segments.value();
        ProcessConfigFile(PGC_SIGHUP);
        if (spare_segments.value() != former_spares)
            forget_misses();
        shared->wants_waking = spare_segments.is_on();
        next_ = 0;
        failures_ = 0;
    }
}

std::optional<XLogSegNo> Worker::next_to_make() {
    if (!spare_segments.is_on())
        return std::nullopt;
    const model::Window window = current_window();
    next_ = first_missing_segment(std::max<XLogSegNo>(next_, window.inserting), window.last());
    return next_ <= window.last() ? std::optional(next_) : std::nullopt;
}

bool Worker::is_held_back() const {
    if (!spare_segments.is_on())
        return false;
    const model::Window window = current_window();
    return window.allowed < window.wanted &&
           first_missing_segment(next_, window.wanted) <= window.wanted;
}

void Worker::pause(std::uint64_t busy_ns) {
    constexpr std::uint64_t millisecond = 1'000'000;

    // Without commits there is nobody to make way for.
    const XLogRecPtr inserted = GetXLogInsertRecPtr();
    if (std::exchange(inserted_, inserted) == inserted)
        return;
    owed_pause_ns_ += model::pause_ns(busy_ns, current_window(), next_);
    if (owed_pause_ns_ >= millisecond) {
        pg::wait_for_latch(owed_pause_ns_ / millisecond);
        owed_pause_ns_ %= millisecond;
    }
}

bool Worker::fill(SpareFile& file) {
    if (!file.create())
        return false;
    while (!file.is_full()) {
        const pg::Stopwatch stopwatch;
        if (!file.write_more(model::piece_bytes(current_window(), next_)))
            return false;
        const std::uint64_t busy_ns = stopwatch.ns();
        counters.add(Counter::ahead_ns, busy_ns);
        pg::injection_point("waltune-spare-filling");
        pause(busy_ns);
        handle_interrupts();
    }
    const pg::Stopwatch stopwatch;
    const bool finished = file.finish();
    counters.add(Counter::ahead_ns, stopwatch.ns());
    return finished;
}

// The file has no number until now, so it serves for whichever segment is missing by this time.
bool Worker::install(SpareFile& file) {
    while (const std::optional<XLogSegNo> segno = next_to_make()) {
        pg::injection_point("waltune-spare-chosen");
        const pg::Stopwatch stopwatch;
        const Installation outcome = spare_patch.api()->install(file.path, *segno);
        counters.add(Counter::ahead_ns, stopwatch.ns());
        if (outcome == Installation::installed)
            counters.add(Counter::made_ahead);
        if (outcome != Installation::unwanted)
            return outcome == Installation::installed;
        next_ = *segno + 1;
    }
    return true;
}

Hindrance Worker::make_spares() {
    while (next_to_make()) {
        const std::optional<std::uint64_t> free = free_bytes(XLOGDIR);
        shared->space_needed = model::space_for_spare(current_window(), next_, wal_segment_size);
        if (free.has_value() && *free < shared->space_needed)
            return Hindrance::disk_space;

        SpareFile file;
        const bool succeeded = fill(file) && install(file);
        file.discard();
        if (!succeeded) {
            counters.add(Counter::failures);
            return Hindrance::failure;
        }
        failures_ = 0;
        shared->hindrance = Hindrance::none;
        handle_interrupts();
    }
    return is_held_back() ? Hindrance::max_wal_size : Hindrance::none;
}

// A nearly full disk lets a spare through now and then, which is no news.
void Worker::report(Hindrance hindrance) {
    const bool lacks_space = hindrance == Hindrance::disk_space;
    if (!std::exchange(lacked_space_, lacks_space) && lacks_space)
        ereport(LOG, errcode(ERRCODE_DISK_FULL),
                errmsg("not making spare WAL segments because the disk is nearly full"),
                errhint("Free some space on the file system that holds \"%s\".", XLOGDIR));
    shared->hindrance = hindrance;
}

// Finished segments go on setting the latch; only a reload cuts the wait short.
void Worker::back_off() {
    const auto now_ms = [] { return static_cast<std::int64_t>(pg::now_ns() / 1'000'000); };
    failures_ = std::min(failures_, PG_INT32_MAX - 1) + 1;
    const std::int64_t until = now_ms() + model::retry_delay_ms(failures_);
    while (failures_ > 0 && now_ms() < until) {
        pg::wait_for_latch(std::max<std::int64_t>(until - now_ms(), 1));
        handle_interrupts();
    }
}

void Worker::run() {
    for (;;) {
        handle_interrupts();
        const Hindrance hindrance = make_spares();
        report(hindrance);
        if (hindrance == Hindrance::disk_space || hindrance == Hindrance::failure)
            back_off();
        else
            pg::wait_for_latch(std::nullopt);
    }
}

void leave(int, Datum) {
    shared->latch = nullptr;
    SpareFile::remove();
}

} // namespace

extern "C" PGDLLEXPORT void waltune_segment_worker(Datum) {
    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    pqsignal(SIGINT, SIG_IGN);
    BackgroundWorkerUnblockSignals();
    // To no database: this only lists the worker in pg_stat_activity.
    BackgroundWorkerInitializeConnection(nullptr, nullptr, 0);

    SpareFile::remove();
    before_shmem_exit(leave, 0);
    note_oldest_at_start();
    shared->hindrance = Hindrance::none;
    shared->wants_waking = spare_segments.is_on();
    shared->latch = MyLatch;
    Worker().run();
}

// Registered whatever the setting says, because a reload can turn that on.
void request_worker() {
    pg::request_shared("pg_waltune segment worker", shared);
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

void tell_worker(Event event, XLogSegNo segno) {
    if (event == Event::cleaned_up)
        shared->oldest = segno;
    else if (event != Event::finished)
        return;
    if (Latch* latch = shared->latch; latch != nullptr && shared->wants_waking)
        SetLatch(latch);
}

const char* worker_obstacle() {
    if (RecoveryInProgress())
        return "A standby makes no spares; the worker starts at promotion.";
    if (!IsUnderPostmaster)
        return "Single-user mode has no background workers.";
    if (shared == nullptr)
        return psprintf("%s %s", event_patch.problem(), event_patch.cure());
    if (shared->latch == nullptr)
        return "The worker is not running. If that lasts, see the server log; "
               "\"max_worker_processes\" may be too low.";
    switch (shared->hindrance) {
    case Hindrance::disk_space:
        return psprintf("The disk is nearly full. The next spare needs %d MB free for pg_wal.",
                        static_cast<int>(shared->space_needed / model::megabyte));
    case Hindrance::failure:
        return "The worker could not make a segment and will try again; see the server log.";
    default:
        return nullptr;
    }
}

bool is_held_back_by_max_wal_size() {
    return shared != nullptr && shared->hindrance == Hindrance::max_wal_size;
}

const char* worker_remark() {
    if (!is_held_back_by_max_wal_size())
        return nullptr;
    return "Fewer are ready, because more would exceed \"max_wal_size\"; raise it to have them "
           "all.";
}

} // namespace waltune::segment
