// Logging a sequence's page without a fetch. This needs no patch.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "access/xlogdefs.h"
#include "utils/relcache.h"
}

namespace waltune::sequence {

// Writes a record that covers every value fetched so far and no other, and returns its LSN.
// The caller has called nextval() on the sequence in this transaction.
XLogRecPtr log_page(Relation sequence);

} // namespace waltune::sequence
