// Keeps a session on the stock path while its flushes are free.
#pragma once

namespace waltune::release {

void init_pause();

// Follows waltune.early_release.
void ask_for_early_release(int on);

} // namespace waltune::release
