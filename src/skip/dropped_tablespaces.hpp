// Frees the places that dropped tablespaces hold in the model.
#pragma once

namespace waltune::skip {

// For a commit that found no room. Reads no catalog, and looks at most once a second.
void forget_dropped_tablespaces();

} // namespace waltune::skip
