// waltune.nextval. The server's nextval does the fetch, so privileges, currval and lastval are its.
#include "sequence/fetch.hpp"

#include "sequence/page.hpp"

extern "C" {
#include "access/relation.h"
#include "access/xact.h"
#include "commands/sequence.h"
#include "utils/rel.h"
}

namespace waltune::sequence {
namespace {

int64 fetch_through_hooks(Oid sequence_id) {
    volatile int64 value = 0;
    use_mode(Mode::per_fetch);
    PG_TRY();
    { value = nextval_internal(sequence_id, true); }
    PG_FINALLY();
    { use_mode(mode_in_force(sequence_logging.as<Mode>())); }
    PG_END_TRY();
    return value;
}

// Nothing says where the value came from, so each call writes a record. A transaction with a record
// and an XID waits at commit, and rolling back to a savepoint takes away neither.
int64 fetch_then_log(Oid sequence_id) {
    const int64 value = nextval_internal(sequence_id, true);
    Relation sequence = relation_open(sequence_id, NoLock);
    if (RelationNeedsWAL(sequence)) {
        GetTopTransactionId();
        log_page(sequence);
    }
    relation_close(sequence, NoLock);
    return value;
}

} // namespace

WALTUNE_SQL_FUNCTION(waltune_nextval) {
    const Oid sequence_id = PG_GETARG_OID(0);
    PG_RETURN_INT64(fetch_hooks_installed() ? fetch_through_hooks(sequence_id)
                                            : fetch_then_log(sequence_id));
}

} // namespace waltune::sequence
