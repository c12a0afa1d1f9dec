// Asks the model at each commit that has new files, and tells it how long the commit took.
#pragma once

namespace waltune::skip {

void install_commit_hooks();

} // namespace waltune::skip
