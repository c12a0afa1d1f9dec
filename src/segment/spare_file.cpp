#include "segment/spare_file.hpp"

#include "pg/files.hpp"
#include "pg/timing.hpp"
#include "segment/model/spares.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace waltune::segment {
namespace {

// Never written, so it takes no memory. Aligned, as direct I/O needs.
alignas(XLOG_BLCKSZ) char zeros[model::largest_piece_bytes];

bool log_failure(const char* verb) {
    ereport(LOG, errcode_for_file_access(),
            errmsg("could not %s file \"%s\": %m", verb, SpareFile::path),
            errdetail("No spare WAL segment was made."));
    return false;
}

// Otherwise the whole file would reach the disk at once, with commits queued behind it.
int write_back([[maybe_unused]] int descriptor, [[maybe_unused]] int offset,
               [[maybe_unused]] int bytes) {
#ifdef HAVE_SYNC_FILE_RANGE
    if (enableFsync && sync_file_range(descriptor, offset, bytes,
                                       SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) != 0)
        return errno == ENOSYS ? 0 : -1;
#endif
    return 0;
}

} // namespace

bool SpareFile::write(const char* data, int bytes, int offset) {
    const pg::Stopwatch stopwatch;
    for (int done = 0; done < bytes;) {
        pgstat_report_wait_start(WAIT_EVENT_WAL_INIT_WRITE);
        errno = ENOSPC; // in case nothing is written and no reason given
        const ssize_t written = pwrite(descriptor_, data + done, bytes - done, offset + done);
        pgstat_report_wait_end();
        if (written > 0)
            done += static_cast<int>(written);
        else if (errno != EINTR)
            return log_failure("write to");
    }
    write_ns_ += stopwatch.ns();
    return true;
}

template <typename Call> bool SpareFile::sync(Call call) {
    const pg::Stopwatch stopwatch;
    pgstat_report_wait_start(WAIT_EVENT_WAL_INIT_SYNC);
    int result = call();
    while (result != 0 && errno == EINTR)
        result = call();
    pgstat_report_wait_end();
    if (result != 0)
        return log_failure("fsync");
    sync_ns_ += stopwatch.ns();
    return true;
}

// pg_waldump reads the segment size from whichever file of a folder it meets first, and gives up
// if that is 0. The magic number stays 0, so no reader takes the page for WAL.
bool SpareFile::write_segment_size() {
    XLogLongPageHeaderData header{};
    header.xlp_seg_size = wal_segment_size;
    alignas(XLOG_BLCKSZ) char page[XLOG_BLCKSZ] = {};
    memcpy(page, &header, sizeof header);
    return write(page, sizeof page, 0);
}

bool SpareFile::create() {
    // What a failed attempt could not remove.
    remove();
    zero_filled_ = wal_init_zero;
    written_ = zero_filled_ ? 0 : wal_segment_size - 1;
    const int direct = zero_filled_ ? pg::flag_for_filling_wal() : 0;
    descriptor_ = OpenTransientFile(path, O_RDWR | O_CREAT | O_EXCL | PG_BINARY | direct);
    return descriptor_ >= 0 || log_failure("create");
}

bool SpareFile::write_more(int piece_bytes) {
    const int offset = written_;
    const int bytes = std::min(piece_bytes, wal_segment_size - offset);
    written_ += bytes;
    return write(zeros, bytes, offset) &&
           sync([&] { return write_back(descriptor_, offset, bytes); });
}

bool SpareFile::finish() {
    if (!write_segment_size() || !sync([&] { return pg_fsync(descriptor_); }))
        return false;
    pg::report_segment_made(zero_filled_ ? wal_segment_size : 1, write_ns_, sync_ns_);

    const bool closed = CloseTransientFile(descriptor_) == 0;
    descriptor_ = -1;
    return closed || log_failure("close");
}

void SpareFile::discard() {
    if (descriptor_ >= 0)
        CloseTransientFile(descriptor_);
    descriptor_ = -1;
    remove();
}

bool SpareFile::became(XLogSegNo segno) {
    char segment_path[MAXPGPATH];
    XLogFilePath(segment_path, GetWALInsertionTimeLine(), segno, wal_segment_size);
    const int descriptor = OpenTransientFile(segment_path, O_RDONLY | PG_BINARY);
    if (descriptor < 0)
        return false;
    XLogLongPageHeaderData header{};
    const bool is_whole = read(descriptor, &header, sizeof header) == sizeof header;
    CloseTransientFile(descriptor);
    return is_whole && header.std.xlp_magic == 0 && header.xlp_seg_size != 0;
}

void SpareFile::remove() { pg::remove_if_exists(path); }

} // namespace waltune::segment
