// nextval() keeps a RowExclusiveLock until the transaction ends, whatever becomes of the savepoint,
// and even for a value from the backend's cache. So the locks name every sequence that was used,
// and a record that covers a page as it is now covers every value that we took from it.
//
// The server's own records cannot be told from images of the page, so only ours are trusted.
#include "sequence/used_sequences.hpp"

#include "pg/held_locks.hpp"
#include "sequence/commit_wait.hpp"
#include "sequence/records.hpp"
#include "sequence/stats.hpp"

extern "C" {
#include "access/relation.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace waltune::sequence {
namespace {

// Of those that the setting has left in this transaction. Any of them may have been in force for a
// fetch.
Mode strictest_earlier = Mode::prelog;

XLogRecPtr log_batch(Mode mode, Relation sequence, LockedPage& page, const Position& position,
                     int64 batch) {
    const XLogRecPtr old_lsn = page.lsn();
    const XLogRecPtr lsn = page.log(batch, value_after(position, batch));
    note_record(mode, sequence, record_of(sequence, lsn), old_lsn, batch);
    counters.add(Counter::records);
    return lsn;
}

XLogRecPtr covering_record(Mode mode, Relation sequence, LockedPage& page,
                           const FormData_pg_sequence& definition) {
    const XLogRecPtr lsn = page.lsn();
    const int64 left = page.state().log_cnt;
    // Either way the next fetch logs for itself, so a batch would only be one more to skip. And a
    // checkpoint may have missed a fetch that wrote no record.
    if (left == 0 || !page.is_past_checkpoint())
        return is_known_exact(sequence, lsn) ? lsn : log_exactly(sequence, page);

    const Position position = page.position(definition);
    const Batches batches = batches_for(mode, sequence, position, lsn);
    if (may_keep_batch(record_of(sequence, lsn), left, batches))
        return lsn;
    return log_batch(mode, sequence, page, position, batches.next);
}

void cover(Mode mode, Relation sequence) {
    const FormData_pg_sequence definition = definition_of(sequence);
    note_other_wal();
    LockedPage page(sequence);
    const XLogRecPtr lsn = page.state().is_called
                               ? covering_record(mode, sequence, page, definition)
                               : InvalidXLogRecPtr;
    page.release();
    note_own_wal();
    await_at_commit(lsn);
}

Mode transaction_mode() {
    return std::max(strictest_earlier, mode_in_force(sequence_logging.as<Mode>()));
}

// A relation that this transaction has dropped has no kind.
void cover_if_sequence(Oid relation_id) {
    if (get_rel_relkind(relation_id) != RELKIND_SEQUENCE || RecoveryInProgress())
        return;
    Relation sequence = relation_open(relation_id, NoLock);
    if (is_logged_sequence(sequence))
        cover(transaction_mode(), sequence);
    relation_close(sequence, NoLock);
}

void on_transaction_event(XactEvent event, void*) {
    if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE)
        strictest_earlier = Mode::prelog;
    else if (sequence_logging.is_on() || strictest_earlier != Mode::prelog)
        pg::for_each_row_exclusive_lock(cover_if_sequence);
}

} // namespace

void install_used_sequences() { RegisterXactCallback(on_transaction_event, nullptr); }

// A subtransaction restores settings while it aborts, when there is no transaction state.
void note_mode_change() {
    if (IsTransactionState() || IsSubTransaction())
        strictest_earlier = transaction_mode();
}

} // namespace waltune::sequence
