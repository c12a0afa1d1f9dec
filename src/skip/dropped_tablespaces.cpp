#include "skip/dropped_tablespaces.hpp"

#include "pg/timing.hpp"
#include "skip/shared_model.hpp"

#include <sys/stat.h>

extern "C" {
#include "catalog/pg_tablespace_d.h"
}

namespace waltune::skip {
namespace {

bool is_dropped(Oid tablespace) {
    if (tablespace == InvalidOid || tablespace == DEFAULTTABLESPACE_OID ||
        tablespace == GLOBALTABLESPACE_OID)
        return false;
    std::array<char, MAXPGPATH> link{};
    snprintf(link.data(), link.size(), "pg_tblspc/%u", tablespace);
    struct stat status {};
    return lstat(link.data(), &status) != 0 && errno == ENOENT;
}

} // namespace

void forget_dropped_tablespaces() {
    constexpr std::uint64_t interval_ns = 1'000'000'000;
    static std::uint64_t next_look = 0;
    if (pg::now_ns() < next_look)
        return;
    next_look = pg::now_ns() + interval_ns;

    std::array<Oid, max_tablespaces> tablespaces{};
    with_model([&tablespaces](const CostModel& model) {
        for (std::size_t i = 0; i < max_tablespaces; i++)
            tablespaces[i] = model.slot(i).tablespace;
    });
    for (const Oid tablespace : tablespaces)
        if (is_dropped(tablespace))
            with_model([tablespace](CostModel& model) { model.tablespace_dropped(tablespace); });
}

} // namespace waltune::skip
