// The result of a function declared RETURNS TABLE or SETOF record.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "datatype/timestamp.h"
}

namespace waltune::pg {

// TimestampTz is only an int64 to the compiler.
struct Time {
    TimestampTz value;
};

// One column's value with its SQL type. An empty optional or a null string is NULL.
struct Field {
    Field(bool value);
    Field(std::int32_t value);
    Field(std::int64_t value);
    Field(double value);
    Field(const char* text);
    Field(Time time);
    Field(Oid type, Datum datum) : type(type), datum(datum), is_null(false) {}
    Field(std::nullopt_t) {}
    template <typename T>
    Field(const std::optional<T>& value)
        : Field(value.has_value() ? Field(*value) : Field(std::nullopt)) {}

    Oid type = InvalidOid;
    Datum datum = 0;
    bool is_null = true;
};

class RowSet {
public:
    explicit RowSet(FunctionCallInfo fcinfo);

    // Raises an error if the values do not match the columns that the SQL declares.
    template <typename... Values> void add(const Values&... values) {
        const std::array<Field, sizeof...(Values)> fields{Field(values)...};
        add_fields(fields);
    }

    // What the function returns.
    static Datum done() { return 0; }

private:
    void add_fields(std::span<const Field> fields);

    FunctionCallInfo fcinfo_;
};

} // namespace waltune::pg
