#include "sequence/defaults.hpp"

#include "pg/relation.hpp"

#include <tuple>

extern "C" {
#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "storage/lmgr.h"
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

// Names come out qualified wherever the caller's search_path makes that necessary. Constants come
// out in the styles that always read back as the same value.
const char* to_sql(Node* expression) {
    const int level = NewGUCNestLevel();
    for (const auto& [name, value] : {std::pair{"datestyle", "ISO"},
                                      {"intervalstyle", "postgres"},
                                      {"extra_float_digits", "3"}})
        set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
    const char* sql = deparse_expression(expression, NIL, false, false);
    AtEOXact_GUC(true, level);
    return sql;
}

const char* alter_command(const ObjectAddress& holder) {
    if (is_domain(holder))
        return psprintf("ALTER DOMAIN %s", format_type_be_qualified(holder.objectId));
    const Oid table = holder.objectId;
    const char* column = get_attname(table, static_cast<AttrNumber>(holder.objectSubId), false);
    return psprintf("ALTER TABLE ONLY %s ALTER COLUMN %s",
                    quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
                                               get_rel_name(table)),
                    quote_identifier(column));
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

    // This mostly puts a parent before its partitions, the order in which queries lock them.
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

void lock_holder(const ObjectAddress& holder) {
    // ALTER DOMAIN takes no lock on the domain.
    if (is_domain(holder))
        return;
    const Oid table = holder.objectId;
    const char* name = get_rel_name(table);
    if (name != nullptr && !pg::owns_relation(table))
        aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(table)), name);
    LockRelationOid(table, AccessExclusiveLock);
}

void write_default(const ObjectAddress& holder, Node* expression) {
    SPI_connect();
    const char* command = psprintf("%s SET DEFAULT %s", alter_command(holder), to_sql(expression));
    if (const int result = SPI_execute(command, false, 0); result != SPI_OK_UTILITY)
        elog(ERROR, "could not execute \"%s\": %s", command, SPI_result_code_string(result));
    SPI_finish();
}

} // namespace waltune::sequence
