// The hooks in nextval(): what each fetch logs, and which record its value depends on.
#pragma once

#include "sequence/settings.hpp"

namespace waltune::sequence {

// Call when preloaded on a server that has the patch.
void install_fetch_hooks();

bool fetch_hooks_installed();

// Sets the mode of this backend's next fetches.
void use_mode(Mode mode);

} // namespace waltune::sequence
