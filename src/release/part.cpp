#include "release/part.hpp"

#include "pg/preload.hpp"
#include "pg/settings.hpp"
#include "release/patches.hpp"
#include "release/pause.hpp"
#include "release/stats.hpp"

namespace waltune::release {
namespace {

constinit pg::Setting early_release{
    .name = "waltune.early_release",
    .description = "Lets the next writer of a row go on before a commit is flushed.",
    .context = PGC_USERSET,
    .values = pg::on_or_off,
    .needs = &patch,
    .on_assign = ask_for_early_release};

} // namespace

void init() {
    pg::define<early_release>();
    if (pg::preloaded()) {
        init_stats();
        init_pause();
    }
}

} // namespace waltune::release
