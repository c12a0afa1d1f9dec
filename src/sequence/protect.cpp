// waltune.protect_sequence and waltune.unprotect_sequence.
#include "sequence/rewrite.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
}

namespace waltune::sequence {
namespace {

// Found beside the function being called, whatever the search_path.
Oid protected_nextval(FunctionCallInfo fcinfo) {
    const Oid argument_type = REGCLASSOID;
    const Oid function =
        GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("nextval"),
                        PointerGetDatum(buildoidvector(&argument_type, 1)),
                        ObjectIdGetDatum(get_func_namespace(fcinfo->flinfo->fn_oid)));
    if (!OidIsValid(function))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                errmsg("function waltune.nextval(regclass) does not exist"),
                errhint("If it was renamed or moved, put it back."));
    return function;
}

void require_sequence(Oid sequence_id) {
    Relation relation = try_relation_open(sequence_id, NoLock);
    if (relation == nullptr)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("sequence with OID %u does not exist", sequence_id));
    if (relation->rd_rel->relkind != RELKIND_SEQUENCE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a sequence", RelationGetRelationName(relation)),
                errhint("pg_get_serial_sequence() gives the sequence of a table's column."));
    relation_close(relation, NoLock);
}

void refuse_identity(Oid sequence_id) {
    Oid table = InvalidOid;
    int32 column = 0;
    if (sequenceIsOwned(sequence_id, DEPENDENCY_INTERNAL, &table, &column))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot protect the sequence of identity column \"%s\" of table \"%s\"",
                       get_attname(table, static_cast<AttrNumber>(column), false),
                       get_rel_name(table)),
                errdetail("An identity column has no default in which to call waltune.nextval()."),
                errhint("Set waltune.sequence_logging, or replace the identity "
                        "with a sequence and a column default."));
}

void refuse_unlogged(Oid sequence_id) {
    const char persistence = get_rel_persistence(sequence_id);
    if (persistence == RELPERSISTENCE_PERMANENT)
        return;
    const bool unlogged = persistence == RELPERSISTENCE_UNLOGGED;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("cannot protect %s sequence \"%s\"", unlogged ? "unlogged" : "temporary",
                   get_rel_name(sequence_id)),
            errdetail("Its values are not written to WAL, so they do not survive a crash."),
            unlogged ? errhint("Run ALTER SEQUENCE ... SET LOGGED first.") : 0);
}

void warn_if_unused(Oid sequence_id, Oid protected_function) {
    if (any_default_calls(sequence_id, protected_function) ||
        any_default_calls(sequence_id, F_NEXTVAL))
        return;
    ereport(WARNING,
            errmsg("no default was found that calls nextval() on sequence \"%s\"",
                   get_rel_name(sequence_id)),
            errhint("Call waltune.nextval() wherever its values are fetched."));
}

void require_writable(const char* function) {
    PreventCommandIfReadOnly(function);
    PreventCommandIfParallelMode(function);
}

void warn_of_null(const char* outcome) {
    ereport(WARNING, errmsg("nothing was %s, because the sequence is null", outcome),
            errdetail("pg_get_serial_sequence() gives null for a column that owns no sequence."),
            errhint("Name the sequence that the column's default calls."));
}

} // namespace

WALTUNE_SQL_FUNCTION(waltune_protect_sequence) {
    if (PG_ARGISNULL(0)) {
        warn_of_null("protected");
        PG_RETURN_NULL();
    }
    require_writable("waltune.protect_sequence()");
    const Change change{PG_GETARG_OID(0), F_NEXTVAL, protected_nextval(fcinfo)};
    const std::span holders = lock_defaults(change);
    require_sequence(change.sequence_id);
    refuse_identity(change.sequence_id);
    refuse_unlogged(change.sequence_id);

    const int changed = change_defaults(change, holders);
    if (changed == 0)
        warn_if_unused(change.sequence_id, change.to);
    PG_RETURN_INT32(changed);
}

WALTUNE_SQL_FUNCTION(waltune_unprotect_sequence) {
    if (PG_ARGISNULL(0)) {
        warn_of_null("unprotected");
        PG_RETURN_NULL();
    }
    require_writable("waltune.unprotect_sequence()");
    const Change change{PG_GETARG_OID(0), protected_nextval(fcinfo), F_NEXTVAL};
    const std::span holders = lock_defaults(change);
    require_sequence(change.sequence_id);
    PG_RETURN_INT32(change_defaults(change, holders));
}

} // namespace waltune::sequence
