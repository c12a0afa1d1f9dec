// The backend's own table of locks is private to lock.c before PostgreSQL 17, so this reads PGPROC.
#include "pg/held_locks.hpp"

#include <bit>

extern "C" {
#include "nodes/pg_list.h"
#include "storage/lock.h"
#include "storage/proc.h"
}

namespace waltune::pg {
namespace {

// As in lock.c: a word has three bits for each of 16 slots, and the third is RowExclusiveLock.
constexpr int bits_per_slot = 3;
constexpr int slots_per_word = 16;
constexpr uint64 row_exclusive_bits = 04444444444444444;

#if PG_VERSION_NUM >= 180000
static_assert(FP_LOCK_SLOTS_PER_GROUP == slots_per_word);
std::span<const uint64> fast_path_words() {
    return {MyProc->fpLockBits, static_cast<std::size_t>(FastPathLockGroupsPerBackend)};
}
#else
static_assert(FP_LOCK_SLOTS_PER_BACKEND == slots_per_word);
std::span<const uint64> fast_path_words() { return {&MyProc->fpLockBits, 1}; }
#endif

#if PG_VERSION_NUM >= 160000
using Link = dlist_node;
Link* head_of(int partition) { return &MyProc->myProcLocks[partition].head; }
#else
using Link = SHM_QUEUE;
Link* head_of(int partition) { return &MyProc->myProcLocks[partition]; }
#endif

List* fast_path_relations() {
    List* relations = NIL;
    LWLockAcquire(&MyProc->fpInfoLock, LW_SHARED);
    const Oid* slots = MyProc->fpRelId;
    for (const uint64 word : fast_path_words()) {
        for (uint64 bits = word & row_exclusive_bits; bits != 0; bits &= bits - 1)
            relations = lappend_oid(relations, slots[std::countr_zero(bits) / bits_per_slot]);
        slots += slots_per_word;
    }
    LWLockRelease(&MyProc->fpInfoLock);
    return relations;
}

List* append_partition(List* relations, int partition) {
    Link* head = head_of(partition);
    LWLockAcquire(LockHashPartitionLockByIndex(partition), LW_SHARED);
    for (Link* link = head->next; link != head; link = link->next) {
        const auto* held = reinterpret_cast<const PROCLOCK*>(reinterpret_cast<char*>(link) -
                                                             offsetof(PROCLOCK, procLink));
        const LOCKTAG& tag = held->tag.myLock->tag;
        if (tag.locktag_type == LOCKTAG_RELATION &&
            (held->holdMask & LOCKBIT_ON(RowExclusiveLock)) != 0)
            relations = lappend_oid(relations, tag.locktag_field2);
    }
    LWLockRelease(LockHashPartitionLockByIndex(partition));
    return relations;
}

} // namespace

// Another backend can move one of our locks from the fast path to the main table, but not back. So
// the fast path comes first, and a list that then looks empty has none that we missed.
void for_each_row_exclusive_lock(void (*visit)(Oid relation)) {
    List* relations = fast_path_relations();
    for (int partition = 0; partition < NUM_LOCK_PARTITIONS; partition++)
        if (head_of(partition)->next != head_of(partition))
            relations = append_partition(relations, partition);
    for (int i = 0; i < list_length(relations); i++)
        visit(list_nth_oid(relations, i));
}

} // namespace waltune::pg
