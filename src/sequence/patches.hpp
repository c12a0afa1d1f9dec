// What the sequence part's core patches export.
#pragma once

#include "pg/patch.hpp"

extern "C" {
#include "patched/commands/sequence_hooks.h"
#include "patched/postmaster/walwriter_hooks.h"
}

namespace waltune::sequence {

inline constinit auto fetch_patch =
    WALTUNE_PATCH("0202-sequence", sequence_hooks, SEQUENCE_HOOKS_VERSION);
inline constinit auto wal_writer_patch =
    WALTUNE_PATCH("0203-sequence", walwriter_hooks, WALWRITER_HOOKS_VERSION);

} // namespace waltune::sequence
