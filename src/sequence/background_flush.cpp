#include "sequence/background_flush.hpp"

#include "pg/durability.hpp"
#include "pg/shmem.hpp"
#include "sequence/patches.hpp"

extern "C" {
#include "access/xlog.h"
}

namespace waltune::sequence {
namespace {

std::atomic<XLogRecPtr>* requested = nullptr;

bool flush_requested() {
    const XLogRecPtr lsn = requested->load();
    if (!XLogNeedsFlush(lsn))
        return false;
    XLogFlush(lsn);
    return true;
}

} // namespace

void install_background_flush() {
    if (!wal_writer_patch.present())
        return;
    pg::request_shared("pg_waltune sequence flush request", requested);
    wal_writer_patch.api()->cycle = flush_requested;
}

void flush_in_background(XLogRecPtr lsn) {
    if (requested == nullptr || !XLogNeedsFlush(lsn))
        return;
    XLogRecPtr seen = requested->load();
    while (seen < lsn && !requested->compare_exchange_weak(seen, lsn)) {
    }
    pg::wake_wal_writer();
}

} // namespace waltune::sequence
