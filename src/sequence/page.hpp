// A sequence's page, read and logged without a fetch. This needs no patch.
#pragma once

#include "pg/server.hpp"

#include "sequence/model/batch.hpp"

extern "C" {
#include "access/xlogdefs.h"
#include "catalog/pg_sequence.h"
#include "commands/sequence.h"
#include "storage/buf.h"
#include "utils/relcache.h"
}

namespace waltune::sequence {

// The caller holds RowExclusiveLock on the sequence, which keeps its file in place.
class LockedPage {
public:
    explicit LockedPage(Relation sequence);
    void release() const;

    const FormData_pg_sequence_data& state() const { return *state_; }
    XLogRecPtr lsn() const;
    Position position(const FormData_pg_sequence& definition) const;

    // Whether recovery would replay the page's last record, or else find on disk every fetch that
    // has returned.
    bool is_past_checkpoint() const;

    // Writes a record that covers `ahead` more values, of which `last_covered` is the last.
    XLogRecPtr log(int64 ahead, int64 last_covered);

    // Writes a record that covers every value fetched so far and no other.
    XLogRecPtr log() { return log(0, state_->last_value); }

private:
    Relation sequence_;
    Buffer buffer_;
    HeapTupleData tuple_{};
    Form_pg_sequence_data state_;
};

bool is_logged_sequence(Relation relation);

// Locks, logs and releases the page.
XLogRecPtr log_page(Relation sequence);

// Read it before locking the page.
FormData_pg_sequence definition_of(Relation sequence);

} // namespace waltune::sequence
