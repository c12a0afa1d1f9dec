// A view whose one row is the counters of one or more parts, and then when they were last reset.
#pragma once

#include "pg/counters.hpp"
#include "pg/patch.hpp"
#include "pg/preload.hpp"
#include "pg/rowset.hpp"

#include <tuple>

namespace waltune::pg {

template <std::size_t count> struct CounterColumns {
    std::array<std::optional<std::int64_t>, count> values;
    TimestampTz reset_at;
};

// The columns are NULL without the patch that does the counting.
template <std::size_t count>
CounterColumns<count> columns_of(const ServerCounters<count>& counters, const PatchInfo& patch) {
    CounterColumns<count> columns{{}, counters.reset_at()};
    for (std::size_t i = 0; i < count; i++)
        columns.values[i] = patch.if_present(counters[i]);
    return columns;
}

// Each of `parts` is a function that returns CounterColumns.
Datum counter_view(FunctionCallInfo fcinfo, const char* name, auto... parts) {
    require_preloaded(name);
    const Time reset_at{std::max({parts().reset_at...})};
    RowSet rows(fcinfo);
    std::apply([&](auto... value) { rows.add(value..., reset_at); },
               std::tuple_cat(parts().values...));
    return RowSet::done();
}

} // namespace waltune::pg
