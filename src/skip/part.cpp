#include "skip/part.hpp"

namespace waltune::skip {

void init() {}

} // namespace waltune::skip
