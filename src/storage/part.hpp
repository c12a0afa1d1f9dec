// Resetting tables, and cloning and dropping databases, at the file system's speed.
#pragma once

namespace waltune::storage {

void init();

} // namespace waltune::storage
