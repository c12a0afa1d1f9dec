// A source tree from a checkout or a tarball, and patches for it.
#pragma once

#include "support/text.hpp"

namespace bench {

// Fills the new folder `tree`, and says in a few words where the source is from.
std::string export_source(const std::string& source, const std::string& ref,
                          const std::string& tree);

// A folder stands for its patches in order. Cover letters are left out.
Strings list_patches(const Strings& paths);
// Returns a warning if the patch fitted only loosely; throws with the hunks that did not fit.
std::string apply_patch(const std::string& patch, const std::string& tree);

} // namespace bench
