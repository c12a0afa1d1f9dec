#include "sequence/settings.hpp"

#include "sequence/fetch.hpp"
#include "sequence/patches.hpp"
#include "sequence/used_sequences.hpp"

extern "C" {
#include "access/xlog.h"
}

namespace waltune::sequence {
namespace {

constexpr config_enum_entry modes[] = {{"prelog", static_cast<int>(Mode::prelog), false},
                                       {"per_fetch", static_cast<int>(Mode::per_fetch), false},
                                       {"confirmed", static_cast<int>(Mode::confirmed), false},
                                       {"adaptive", static_cast<int>(Mode::adaptive), false},
                                       {nullptr, 0, false}};

Mode asked_mode() { return sequence_logging.as<Mode>(); }

void assign_mode(int value) {
    if (fetch_patch.present())
        use_mode(mode_in_force(static_cast<Mode>(value)));
    else
        note_mode_change();
}

const char* remark_on_mode() {
    if (mode_in_force(asked_mode()) != asked_mode())
        return "At wal_level = minimal it acts as confirmed: a crash can skip values but repeats "
               "none.";
    // The spare segments' worker and the logical replication launcher take a slot each.
    if (asked_mode() == Mode::adaptive && max_worker_processes < 4)
        return "With max_worker_processes below 4, a sequence may keep its surplus until its next "
               "fetch.";
    return nullptr;
}

const char* remark_on_patches() {
    if (!fetch_patch.present())
        return psprintf("%s Sequences are logged at commit instead, so a crash can skip 32 more "
                        "values after a transaction that has not committed.",
                        fetch_patch.problem());
    if (mode_in_force(asked_mode()) != Mode::per_fetch && !wal_writer_patch.present())
        return psprintf("%s Commits wait more often without it.", wal_writer_patch.problem());
    return nullptr;
}

const char* logging_remark() {
    const char* on_mode = remark_on_mode();
    const char* on_patches = remark_on_patches();
    if (on_mode != nullptr && on_patches != nullptr)
        return psprintf("%s %s", on_mode, on_patches);
    return on_mode != nullptr ? on_mode : on_patches;
}

const char* prelog_obstacle() {
    return mode_in_force(asked_mode()) == Mode::confirmed
               ? nullptr
               : "Set waltune.sequence_logging = confirmed.";
}

const char* max_batch_obstacle() {
    return asked_mode() == Mode::adaptive ? nullptr : "Set waltune.sequence_logging = adaptive.";
}

} // namespace

constinit pg::Setting sequence_logging{
    .name = "waltune.sequence_logging",
    .description = "Chooses how nextval() is logged, and whether commits wait for its record.",
    .context = PGC_SUSET,
    .values = pg::one_of(modes),
    .protects = pg::Protects::durability,
    .on_assign = assign_mode,
    .remark = logging_remark};

constinit pg::Setting sequence_prelog{
    .name = "waltune.sequence_prelog",
    .description = "Sets the most sequence values that are logged ahead in confirmed mode.",
    .context = PGC_SUSET,
    .values = pg::between(1, 65536, 32),
    .obstacle = prelog_obstacle};

constinit pg::Setting sequence_max_batch{
    .name = "waltune.sequence_max_batch",
    .description = "Sets the most sequence values that are logged ahead in adaptive mode.",
    .context = PGC_SUSET,
    .values = pg::between(0, 65536, 8192),
    .obstacle = max_batch_obstacle};

Mode mode_in_force(Mode asked) {
    return asked == Mode::per_fetch && !XLogIsNeeded() ? Mode::confirmed : asked;
}

} // namespace waltune::sequence
