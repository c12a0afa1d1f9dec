#pragma once

namespace waltune::segment {

// Defines the part's settings and, when preloaded, installs its hooks and shared memory.
void init();

} // namespace waltune::segment
