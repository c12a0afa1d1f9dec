#include "sequence/settings.hpp"

#include "sequence/fetch.hpp"
#include "sequence/patches.hpp"

extern "C" {
#include "access/xlog.h"
}

namespace waltune::sequence {
namespace {

constexpr config_enum_entry modes[] = {{"prelog", static_cast<int>(Mode::prelog), false},
                                       {"per_fetch", static_cast<int>(Mode::per_fetch), false},
                                       {"confirmed", static_cast<int>(Mode::confirmed), false},
                                       {nullptr, 0, false}};

bool is_confirming() { return mode_in_force(sequence_logging.as<Mode>()) == Mode::confirmed; }

const char* logging_remark() {
    if (is_confirming() && sequence_logging.as<Mode>() == Mode::per_fetch)
        return "At wal_level = minimal it acts as confirmed: a crash can skip values but repeats "
               "none.";
    if (is_confirming() && !wal_writer_patch.present())
        return psprintf("%s Commits wait more often without it.", wal_writer_patch.problem());
    return nullptr;
}

const char* prelog_obstacle() {
    return is_confirming() ? nullptr : "Set waltune.sequence_logging = confirmed.";
}

} // namespace

constinit pg::Setting sequence_logging{
    .name = "waltune.sequence_logging",
    .description = "Chooses how nextval() is logged, and whether commits wait for its record.",
    .context = PGC_SUSET,
    .values = pg::one_of(modes),
    .needs = &fetch_patch,
    .protects = pg::Protects::durability,
    .on_assign = [](int value) { use_mode(mode_in_force(static_cast<Mode>(value))); },
    .remark = logging_remark};

constinit pg::Setting sequence_prelog{
    .name = "waltune.sequence_prelog",
    .description = "Sets the most sequence values that are logged ahead in confirmed mode.",
    .context = PGC_SUSET,
    .values = pg::between(1, 65536, 32),
    .needs = &fetch_patch,
    .obstacle = prelog_obstacle};

Mode mode_in_force(Mode asked) {
    return asked == Mode::per_fetch && !XLogIsNeeded() ? Mode::confirmed : asked;
}

} // namespace waltune::sequence
