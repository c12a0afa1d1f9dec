#include "sequence/defaults.hpp"

#include "pg/relation.hpp"

#include <tuple>

extern "C" {
#include "access/genam.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_type.h"
#include "commands/tablecmds.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
}

namespace waltune::sequence {
namespace {

bool is_domain(const ObjectAddress& holder) { return holder.classId == TypeRelationId; }

std::optional<ObjectAddress> holder_of(const FormData_pg_depend& dependency) {
    if (dependency.classid == TypeRelationId && get_typtype(dependency.objid) == TYPTYPE_DOMAIN)
        return ObjectAddress{TypeRelationId, dependency.objid, 0};
    if (dependency.classid != AttrDefaultRelationId)
        return std::nullopt;
    const ObjectAddress column = GetAttrDefaultColumnAddress(dependency.objid);
    return OidIsValid(column.objectId) ? std::optional(column) : std::nullopt;
}

Node* read_domain_default(Oid domain) {
    HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(domain));
    if (!HeapTupleIsValid(tuple))
        return nullptr;
    bool is_null = true;
    const Datum stored = SysCacheGetAttr(TYPEOID, tuple, Anum_pg_type_typdefaultbin, &is_null);
    void* expression = is_null ? nullptr : stringToNode(TextDatumGetCString(stored));
    ReleaseSysCache(tuple);
    return static_cast<Node*>(expression);
}

// From the catalog, because opening the table would take a lock that the user may have no right to.
Node* read_column_default(Oid table, AttrNumber column) {
    std::array<ScanKeyData, 2> keys{};
    ScanKeyInit(&keys[0], Anum_pg_attrdef_adrelid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(table));
    ScanKeyInit(&keys[1], Anum_pg_attrdef_adnum, BTEqualStrategyNumber, F_INT2EQ,
                Int16GetDatum(column));
    Relation catalog = table_open(AttrDefaultRelationId, AccessShareLock);
    SysScanDesc scan =
        systable_beginscan(catalog, AttrDefaultIndexId, true, nullptr, keys.size(), keys.data());
    void* expression = nullptr;
    if (HeapTuple tuple = systable_getnext(scan)) {
        bool is_null = true;
        const Datum stored =
            heap_getattr(tuple, Anum_pg_attrdef_adbin, RelationGetDescr(catalog), &is_null);
        expression = is_null ? nullptr : stringToNode(TextDatumGetCString(stored));
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return static_cast<Node*>(expression);
}

// As ALTER TABLE ... SET DEFAULT does after parsing.
void write_column_default(Oid table, AttrNumber column, Node* expression) {
    Relation relation = relation_open(table, NoLock);
    CheckTableNotInUse(relation, "ALTER TABLE");
    RemoveAttrDefault(table, column, DROP_RESTRICT, true, true);
    pg::store_column_default(relation, column, expression);
    relation_close(relation, NoLock);
}

// As ALTER DOMAIN ... SET DEFAULT does after parsing.
void write_domain_default(Oid domain, Node* expression) {
    std::array<int, 2> columns{Anum_pg_type_typdefaultbin, Anum_pg_type_typdefault};
    std::array<Datum, 2> values{
        CStringGetTextDatum(nodeToString(expression)),
        CStringGetTextDatum(deparse_expression(expression, NIL, false, false))};
    std::array<bool, 2> nulls{};

    Relation catalog = table_open(TypeRelationId, RowExclusiveLock);
    HeapTuple old_row = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(domain));
    if (!HeapTupleIsValid(old_row))
        elog(ERROR, "cache lookup failed for type %u", domain);
    HeapTuple row = heap_modify_tuple_by_cols(old_row, RelationGetDescr(catalog), columns.size(),
                                              columns.data(), values.data(), nulls.data());
    CatalogTupleUpdate(catalog, &row->t_self, row);
    GenerateTypeDependencies(row, catalog, expression, nullptr, 0, false, false, false, true);
    InvokeObjectPostAlterHook(TypeRelationId, domain, 0);
    table_close(catalog, RowExclusiveLock);
}

} // namespace

std::span<ObjectAddress> find_default_holders(Oid sequence_id) {
    std::array<ScanKeyData, 2> keys{};
    ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(RelationRelationId));
    ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(sequence_id));
    Relation catalog = table_open(DependRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, DependReferenceIndexId, true, nullptr,
                                          keys.size(), keys.data());
    StringInfoData found;
    initStringInfo(&found);
    while (HeapTuple tuple = systable_getnext(scan))
        if (const auto holder = holder_of(*reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple))))
            appendBinaryStringInfo(&found, reinterpret_cast<const char*>(&*holder), sizeof *holder);
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);

    const std::span holders(reinterpret_cast<ObjectAddress*>(found.data),
                            found.len / sizeof(ObjectAddress));
    std::sort(holders.begin(), holders.end(), [](const auto& a, const auto& b) {
        return std::tie(a.objectId, a.objectSubId) < std::tie(b.objectId, b.objectSubId);
    });
    return holders;
}

Node* read_default(const ObjectAddress& holder) {
    if (is_domain(holder))
        return read_domain_default(holder.objectId);
    return read_column_default(holder.objectId, static_cast<AttrNumber>(holder.objectSubId));
}

bool owns_holder(const ObjectAddress& holder) {
    return is_domain(holder) ? pg::owns_type(holder.objectId) : pg::owns_relation(holder.objectId);
}

void write_default(const ObjectAddress& holder, Node* expression) {
    if (is_domain(holder))
        write_domain_default(holder.objectId, expression);
    else
        write_column_default(holder.objectId, static_cast<AttrNumber>(holder.objectSubId),
                             expression);
    CommandCounterIncrement();
}

} // namespace waltune::sequence
