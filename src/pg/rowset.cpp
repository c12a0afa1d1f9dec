#include "pg/rowset.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"
}

namespace waltune::pg {
namespace {

bool fits(std::span<const Field> fields, TupleDesc columns) {
    if (static_cast<std::size_t>(columns->natts) != fields.size())
        return false;
    for (int i = 0; i < columns->natts; i++)
        if (!fields[i].is_null && fields[i].type != TupleDescAttr(columns, i)->atttypid)
            return false;
    return true;
}

} // namespace

Field::Field(bool value) : Field(BOOLOID, BoolGetDatum(value)) {}
Field::Field(std::int32_t value) : Field(INT4OID, Int32GetDatum(value)) {}
Field::Field(std::int64_t value) : Field(INT8OID, Int64GetDatum(value)) {}
Field::Field(double value) : Field(FLOAT8OID, Float8GetDatum(value)) {}
Field::Field(Time time) : Field(TIMESTAMPTZOID, TimestampTzGetDatum(time.value)) {}
Field::Field(const char* text)
    : Field(text != nullptr ? Field(TEXTOID, CStringGetTextDatum(text)) : Field(std::nullopt)) {}

RowSet::RowSet(FunctionCallInfo fcinfo) : fcinfo_(fcinfo) { InitMaterializedSRF(fcinfo, 0); }

void RowSet::add_fields(std::span<const Field> fields) {
    auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo_->resultinfo);
    if (!fits(fields, result->setDesc))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the pg_waltune library does not match the extension's SQL objects"),
                errhint("Restart the server after installing pg_waltune, then run ALTER EXTENSION "
                        "pg_waltune UPDATE."));

    auto* datums = static_cast<Datum*>(palloc(sizeof(Datum) * fields.size()));
    auto* nulls = static_cast<bool*>(palloc(sizeof(bool) * fields.size()));
    for (std::size_t i = 0; i < fields.size(); i++) {
        datums[i] = fields[i].datum;
        nulls[i] = fields[i].is_null;
    }
    tuplestore_putvalues(result->setResult, result->setDesc, datums, nulls);
    pfree(datums);
    pfree(nulls);
}

} // namespace waltune::pg
