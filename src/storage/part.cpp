#include "storage/part.hpp"

#include "pg/preload.hpp"
#include "pg/settings.hpp"
#include "pg/wal.hpp"
#include "storage/patches.hpp"
#include "storage/stats.hpp"

namespace waltune::storage {
namespace {

template <auto& patch> void enable(int on) {
    if (auto* api = patch.api())
        api->enabled = on != 0;
}

const char* remark_on_clones() {
    return XLogIsNeeded() ? "CREATE DATABASE copies files directly only at wal_level = minimal."
                          : nullptr;
}

constinit pg::Setting fast_truncate{
    .name = "waltune.fast_truncate",
    .description = "Lets TRUNCATE leave alone tables and sequences that it would not change.",
    .context = PGC_USERSET,
    .values = pg::on_or_off,
    .needs = &truncate_patch,
    .on_assign = enable<truncate_patch>};

constinit pg::Setting fast_database{
    .name = "waltune.fast_database",
    .description = "Creates and drops databases without checkpoints and fixed sleeps.",
    .context = PGC_SUSET,
    .values = pg::on_or_off,
    .needs = &database_patch,
    .on_assign = enable<database_patch>,
    .remark = remark_on_clones};

} // namespace

void init() {
    pg::define<fast_truncate>();
    pg::define<fast_database>();
    if (pg::preloaded())
        init_stats();
}

} // namespace waltune::storage
