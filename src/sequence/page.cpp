#include "sequence/page.hpp"

#include "pg/relation.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/xloginsert.h"
#include "commands/sequence.h"
#include "storage/bufmgr.h"
}

namespace waltune::sequence {

XLogRecPtr log_page(Relation sequence) {
    const Buffer buffer = ReadBuffer(sequence, 0);
    LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
    Page page = BufferGetPage(buffer);
    ItemId item = PageGetItemId(page, FirstOffsetNumber);
    HeapTupleData tuple{};
    tuple.t_data = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, item));
    tuple.t_len = ItemIdGetLength(item);
    xl_seq_rec header{pg::file_locator(sequence)};

    START_CRIT_SECTION();
    MarkBufferDirty(buffer);
    // Replay lets this record overrule the batch before it, so that batch is no longer covered.
    reinterpret_cast<Form_pg_sequence_data>(GETSTRUCT(&tuple))->log_cnt = 0;

    XLogBeginInsert();
    XLogRegisterBuffer(0, buffer, REGBUF_WILL_INIT);
    XLogRegisterData(reinterpret_cast<char*>(&header), sizeof header);
    XLogRegisterData(reinterpret_cast<char*>(tuple.t_data), static_cast<int>(tuple.t_len));
    const XLogRecPtr lsn = XLogInsert(RM_SEQ_ID, XLOG_SEQ_LOG);
    PageSetLSN(page, lsn);
    END_CRIT_SECTION();

    UnlockReleaseBuffer(buffer);
    return lsn;
}

} // namespace waltune::sequence
