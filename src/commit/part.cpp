#include "commit/part.hpp"

namespace waltune::commit {

void init() {}

} // namespace waltune::commit
