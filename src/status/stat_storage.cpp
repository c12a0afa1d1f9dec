// waltune.stat_storage: the columns of stat_truncate and stat_database side by side.
#include "pg/server.hpp"

#include "database/part.hpp"
#include "pg/counter_view.hpp"
#include "truncate/part.hpp"

namespace waltune::status {

WALTUNE_SQL_FUNCTION(waltune_stat_storage) {
    return pg::counter_view(fcinfo, "waltune.stat_storage", truncate::counts, database::counts);
}

} // namespace waltune::status
