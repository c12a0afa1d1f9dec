#include "release/part.hpp"

#include "pg/preload.hpp"
#include "pg/settings.hpp"
#include "release/patches.hpp"
#include "release/stats.hpp"

namespace waltune::release {
namespace {

void assign_early_release(int on) {
    if (auto* api = patch.api())
        api->enabled = on != 0;
}

constinit pg::Setting early_release{
    .name = "waltune.early_release",
    .description = "Lets the next writer of a row go on before a commit is flushed.",
    .context = PGC_USERSET,
    .values = pg::on_or_off,
    .needs = &patch,
    .on_assign = assign_early_release};

} // namespace

void init() {
    pg::define<early_release>();
    if (pg::preloaded())
        init_stats();
}

} // namespace waltune::release
