#include "sequence/page.hpp"

#include "pg/relation.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/xlog.h"
#include "access/xloginsert.h"
#include "storage/bufmgr.h"
#include "utils/syscache.h"
}

namespace waltune::sequence {

LockedPage::LockedPage(Relation sequence) : sequence_(sequence), buffer_(ReadBuffer(sequence, 0)) {
    LockBuffer(buffer_, BUFFER_LOCK_EXCLUSIVE);
    Page page = BufferGetPage(buffer_);
    if (PageGetMaxOffsetNumber(page) != FirstOffsetNumber)
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
                errmsg("invalid page in sequence \"%s\"", RelationGetRelationName(sequence)));
    ItemId item = PageGetItemId(page, FirstOffsetNumber);
    tuple_.t_data = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, item));
    tuple_.t_len = ItemIdGetLength(item);
    state_ = reinterpret_cast<Form_pg_sequence_data>(GETSTRUCT(&tuple_));
}

void LockedPage::release() const { UnlockReleaseBuffer(buffer_); }

XLogRecPtr LockedPage::lsn() const { return PageGetLSN(BufferGetPage(buffer_)); }

Position LockedPage::position(const FormData_pg_sequence& definition) const {
    const int64 increment = definition.seqincrement;
    return {state_->last_value, increment, increment > 0 ? definition.seqmax : definition.seqmin,
            0};
}

// A checkpoint that starts later finds the page dirty, or already written.
bool LockedPage::is_past_checkpoint() const { return lsn() > GetRedoRecPtr(); }

XLogRecPtr LockedPage::log(int64 ahead, int64 last_covered) {
    xl_seq_rec header{pg::file_locator(sequence_)};
    const int64 last_value = state_->last_value;

    START_CRIT_SECTION();
    MarkBufferDirty(buffer_);
    state_->last_value = last_covered;
    state_->log_cnt = 0;

    XLogBeginInsert();
    XLogRegisterBuffer(0, buffer_, REGBUF_WILL_INIT);
    XLogRegisterData(reinterpret_cast<char*>(&header), sizeof header);
    XLogRegisterData(reinterpret_cast<char*>(tuple_.t_data), static_cast<int>(tuple_.t_len));
    const XLogRecPtr lsn = XLogInsert(RM_SEQ_ID, XLOG_SEQ_LOG);
    PageSetLSN(BufferGetPage(buffer_), lsn);

    // Replay lets this record overrule the batch before it, so only `ahead` values are covered now.
    state_->last_value = last_value;
    state_->log_cnt = ahead;
    END_CRIT_SECTION();
    return lsn;
}

bool is_logged_sequence(Relation relation) {
    return relation->rd_rel->relkind == RELKIND_SEQUENCE && RelationNeedsWAL(relation);
}

XLogRecPtr log_page(Relation sequence) {
    LockedPage page(sequence);
    const XLogRecPtr lsn = page.log();
    page.release();
    return lsn;
}

FormData_pg_sequence definition_of(Relation sequence) {
    HeapTuple tuple = SearchSysCache1(SEQRELID, ObjectIdGetDatum(RelationGetRelid(sequence)));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for sequence %u", RelationGetRelid(sequence));
    FormData_pg_sequence definition{};
    // The row ends before the struct's padding does.
    memcpy(&definition, GETSTRUCT(tuple), offsetof(FormData_pg_sequence, seqcycle) + sizeof(bool));
    ReleaseSysCache(tuple);
    return definition;
}

} // namespace waltune::sequence
