// A query locks a view before its tables and a parent before its children. DROP DOMAIN locks the
// domain before the tables that use it. TRUNCATE, ALTER TABLE and DROP TABLE lock a table before
// its sequence, but DROP SEQUENCE does the opposite, so no order is safe for that last lock.
#include "sequence/locks.hpp"

#include "pg/relation.hpp"

#include <tuple>

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
}

namespace waltune::sequence {
namespace {

// As ALTER TABLE ... SET DEFAULT takes.
constexpr LOCKMODE relation_lock = AccessExclusiveLock;
constexpr LOCKMODE domain_lock = ShareUpdateExclusiveLock;
// Keeps the sequence from being dropped, and holds up no one's nextval().
constexpr LOCKMODE sequence_lock = AccessShareLock;

std::span<ListCell> cells_of(List* list) {
    return list == NIL ? std::span<ListCell>() : std::span(list->elements, list->length);
}

List* add_ancestors(List* found, Oid table) {
    check_stack_depth();
    ScanKeyData key{};
    ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(table));
    Relation catalog = table_open(InheritsRelationId, AccessShareLock);
    SysScanDesc scan =
        systable_beginscan(catalog, InheritsRelidSeqnoIndexId, true, nullptr, 1, &key);
    while (HeapTuple tuple = systable_getnext(scan)) {
        const Oid parent = reinterpret_cast<Form_pg_inherits>(GETSTRUCT(tuple))->inhparent;
        if (!list_member_oid(found, parent))
            found = add_ancestors(lappend_oid(found, parent), parent);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return found;
}

// Rows reach partitions in any order, so only their common parent can keep a query off two of them.
List* with_common_ancestors(List* relations) {
    List* seen = NIL;
    List* common = NIL;
    for (const ListCell& relation : cells_of(relations))
        for (const ListCell& ancestor : cells_of(add_ancestors(NIL, relation.oid_value))) {
            List*& list = list_member_oid(seen, ancestor.oid_value) ? common : seen;
            list = list_append_unique_oid(list, ancestor.oid_value);
        }
    for (const ListCell& ancestor : cells_of(common))
        if (get_rel_relkind(ancestor.oid_value) != '\0' && pg::owns_relation(ancestor.oid_value))
            relations = list_append_unique_oid(relations, ancestor.oid_value);
    return relations;
}

// A view is newer than those that it reads, and a table has fewer ancestors than its children.
void sort_as_queries_lock(List* relations) {
    using Rank = std::tuple<int64, Oid>;
    const std::span cells = cells_of(relations);
    const std::span ranks(static_cast<Rank*>(palloc(sizeof(Rank) * cells.size())), cells.size());
    std::ranges::transform(cells, ranks.begin(), [](const ListCell& cell) {
        const Oid relation = cell.oid_value;
        return get_rel_relkind(relation) == RELKIND_VIEW
                   ? Rank(-int64{relation}, relation)
                   : Rank(list_length(add_ancestors(NIL, relation)), relation);
    });
    std::ranges::sort(ranks);
    for (std::size_t i = 0; i < cells.size(); i++)
        cells[i].oid_value = std::get<Oid>(ranks[i]);
}

} // namespace

DefaultLocks::DefaultLocks(Oid sequence_id, std::span<const ObjectAddress> holders)
    : sequence_id_(sequence_id) {
    for (const ObjectAddress& holder : holders) {
        List*& list = holder.classId == TypeRelationId ? domains_ : relations_;
        list = list_append_unique_oid(list, holder.objectId);
    }
    relations_ = with_common_ancestors(relations_);
    sort_as_queries_lock(relations_);
}

bool DefaultLocks::acquire() const {
    for (const ListCell& domain : cells_of(domains_))
        LockDatabaseObject(TypeRelationId, domain.oid_value, 0, domain_lock);
    for (const ListCell& relation : cells_of(relations_))
        LockRelationOid(relation.oid_value, relation_lock);
    if (ConditionalLockRelationOid(sequence_id_, sequence_lock))
        return true;
#if PG_VERSION_NUM < 170000
    // There only a request that may wait goes ahead of those who wait for our own lock.
    LOCKTAG tag;
    SET_LOCKTAG_RELATION(tag, MyDatabaseId, sequence_id_);
    if (LockHeldByMe(&tag, AccessShareLock) || LockHeldByMe(&tag, RowExclusiveLock) ||
        LockHeldByMe(&tag, ShareRowExclusiveLock)) {
        LockRelationOid(sequence_id_, sequence_lock);
        return true;
    }
#endif

    release_holders();
    LockRelationOid(sequence_id_, sequence_lock);
    UnlockRelationOid(sequence_id_, sequence_lock);
    return false;
}

void DefaultLocks::release() const {
    UnlockRelationOid(sequence_id_, sequence_lock);
    release_holders();
}

void DefaultLocks::release_holders() const {
    for (const ListCell& relation : cells_of(relations_))
        UnlockRelationOid(relation.oid_value, relation_lock);
    for (const ListCell& domain : cells_of(domains_))
        UnlockDatabaseObject(TypeRelationId, domain.oid_value, 0, domain_lock);
}

bool DefaultLocks::include(const DefaultLocks& others) const {
    return list_difference_oid(others.domains_, domains_) == NIL &&
           list_difference_oid(others.relations_, relations_) == NIL;
}

} // namespace waltune::sequence
