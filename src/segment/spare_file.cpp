#include "segment/spare_file.hpp"

#include "pg/files.hpp"
#include "segment/model/spares.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace waltune::segment {
namespace {

// Never written, so it takes no memory.
char zeros[model::largest_piece_bytes];

bool log_failure(const char* verb) {
    ereport(LOG, errcode_for_file_access(),
            errmsg("could not %s file \"%s\": %m", verb, SpareFile::path),
            errdetail("No spare WAL segment was made."));
    return false;
}

// Otherwise the whole file would reach the disk at once, with commits queued behind it.
bool write_back([[maybe_unused]] int descriptor, [[maybe_unused]] int offset,
                [[maybe_unused]] int bytes) {
#ifdef HAVE_SYNC_FILE_RANGE
    if (enableFsync && sync_file_range(descriptor, offset, bytes,
                                       SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) != 0)
        return errno == ENOSYS || errno == EINTR;
#endif
    return true;
}

// pg_waldump reads the segment size from whichever file of a folder it meets first, and gives up
// if that is 0. The magic number stays 0, so no reader takes the page for WAL.
bool write_segment_size(int descriptor) {
    const decltype(XLogLongPageHeaderData::xlp_seg_size) size = wal_segment_size;
    errno = ENOSPC; // in case nothing is written and no reason given
    return pwrite(descriptor, &size, sizeof size, offsetof(XLogLongPageHeaderData, xlp_seg_size)) ==
           sizeof size;
}

} // namespace

bool SpareFile::create() {
    // What a failed attempt could not remove.
    remove();
    written_ = wal_init_zero ? 0 : wal_segment_size - 1;
    descriptor_ = OpenTransientFile(path, O_RDWR | O_CREAT | O_EXCL | PG_BINARY);
    return descriptor_ >= 0 || log_failure("create");
}

bool SpareFile::write_more(int piece_bytes) {
    io_.begin();
    pgstat_report_wait_start(WAIT_EVENT_WAL_INIT_WRITE);
    errno = ENOSPC; // in case nothing is written and no reason given
    const int wanted = std::min(piece_bytes, wal_segment_size - written_);
    const int bytes = static_cast<int>(pwrite(descriptor_, zeros, wanted, written_));
    const bool succeeded = bytes > 0 && write_back(descriptor_, written_, bytes);
    pgstat_report_wait_end();
    if (!succeeded)
        return errno == EINTR || log_failure("write to");
    io_.wrote(bytes);
    written_ += bytes;
    return true;
}

bool SpareFile::finish() {
    if (!write_segment_size(descriptor_))
        return log_failure("write to");

    io_.begin();
    pgstat_report_wait_start(WAIT_EVENT_WAL_INIT_SYNC);
    const bool synced = pg_fsync(descriptor_) == 0;
    pgstat_report_wait_end();
    if (!synced)
        return log_failure("fsync");
    io_.synced();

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

void SpareFile::remove() { pg::remove_if_exists(path); }

} // namespace waltune::segment
