#include "pg/timing.hpp"

#include "pg/registry.hpp"

namespace waltune::pg {
namespace {

Registry<void (*)(bool)> followers;

void tell_followers(int value) {
    for (const auto follower : followers.all())
        follower(value != 0);
}

} // namespace

constinit Setting track_timing{.name = "waltune.track_timing",
                               .description = "Times waits as well as counting them.",
                               .context = PGC_SUSET,
                               .values = on_or_off,
                               .on_assign = tell_followers};

void follow_track_timing(void (*on_assign)(bool on)) { followers.add(on_assign); }

void define_track_timing() { define<track_timing>(); }

} // namespace waltune::pg
