// Whether the library was loaded through shared_preload_libraries.
#pragma once

namespace waltune::pg {

inline constexpr const char* preload_hint =
    "Add pg_waltune to \"shared_preload_libraries\" and restart the server.";

// Called once, as the library loads.
void note_how_loaded();

bool preloaded();

// Raises an error that names the cure. `what` is the object that the user called.
void require_preloaded(const char* what);

} // namespace waltune::pg
