// Whether the synchronous standbys have a record that was written some time ago.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "access/xlogdefs.h"
}

namespace waltune::sequence {

enum class Replication : std::uint8_t {
    done,          // or not asked for
    on_its_way,    // SyncRepWaitForLSN() on the record will do
    needs_new_wal, // only waiting for a later commit record will
};

void install_standby_watch();

// Call in any process that may have read a new synchronous_standby_names.
void notice_standby_names();

// For a commit in this backend.
Replication replication_of(XLogRecPtr lsn);

} // namespace waltune::sequence
