// The one read of a table that waltune.check_sequences() makes.
//
// Planning a query evaluates the table's index expressions, which its owner wrote. A superuser
// checks every role's tables, so the query runs as the owner, as in VACUUM and amcheck.
#include "pg/server.hpp"

extern "C" {
#include "access/relation.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type_d.h"
#include "executor/spi.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
}

#include <array>

namespace waltune::sequence {
namespace {

void require_readable(Relation table, const char* column) {
    const Oid id = RelationGetRelid(table);
    const char* name = RelationGetRelationName(table);
    const char kind = table->rd_rel->relkind;
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a table", name));
    const AttrNumber number = get_attnum(id, column);
    if (number <= 0)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("column \"%s\" of relation \"%s\" does not exist", column, name));

    const Oid schema = RelationGetNamespace(table);
    // Fails for a schema that the caller may not use.
    if (!isTempNamespace(schema))
        LookupExplicitNamespace(get_namespace_name(schema), false);
    if (pg_class_aclcheck(id, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
        pg_attribute_aclcheck(id, number, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, name);
    if (check_enable_rls(id, InvalidOid, true) == RLS_ENABLED)
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("row-level security could hide rows of table \"%s\"", name));
}

const char* query_for(Relation table, const char* column, bool ascending) {
    const char* quoted = quote_identifier(column);
    return psprintf("SELECT %s(%s)::bigint FROM %s %s WHERE %s BETWEEN $1 AND $2",
                    ascending ? "max" : "min", quoted,
                    table->rd_rel->relkind == RELKIND_RELATION ? "ONLY" : "",
                    quote_qualified_identifier(get_namespace_name(RelationGetNamespace(table)),
                                               RelationGetRelationName(table)),
                    quoted);
}

NullableDatum ask(const char* query, Datum low, Datum high) {
    std::array<Oid, 2> types{INT8OID, INT8OID};
    std::array<Datum, 2> limits{low, high};
    NullableDatum answer{};
    SPI_connect();
    if (SPI_execute_with_args(query, types.size(), types.data(), limits.data(), nullptr, true, 0) !=
        SPI_OK_SELECT)
        elog(ERROR, "could not run \"%s\"", query);
    const Datum value =
        SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &answer.isnull);
    answer.value = answer.isnull ? 0 : SPI_datumTransfer(value, FLOAT8PASSBYVAL, sizeof(int64));
    SPI_finish();
    return answer;
}

} // namespace

WALTUNE_SQL_FUNCTION(waltune_furthest_value) {
    Relation table = try_relation_open(PG_GETARG_OID(0), AccessShareLock);
    if (table == nullptr)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation with OID %u does not exist", PG_GETARG_OID(0)));
    const char* column = NameStr(*PG_GETARG_NAME(1));
    require_readable(table, column);

    // An error restores the user and the settings by itself.
    Oid caller = InvalidOid;
    int context = 0;
    GetUserIdAndSecContext(&caller, &context);
    SetUserIdAndSecContext(table->rd_rel->relowner, context | SECURITY_LOCAL_USERID_CHANGE |
                                                        SECURITY_RESTRICTED_OPERATION |
                                                        SECURITY_NOFORCE_RLS);
    const int level = NewGUCNestLevel();
    const NullableDatum furthest =
        ask(query_for(table, column, PG_GETARG_BOOL(2)), PG_GETARG_DATUM(3), PG_GETARG_DATUM(4));
    AtEOXact_GUC(false, level);
    SetUserIdAndSecContext(caller, context);

    relation_close(table, NoLock);
    fcinfo->isnull = furthest.isnull;
    return furthest.value;
}

} // namespace waltune::sequence
