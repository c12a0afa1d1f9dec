#include "segment/part.hpp"

namespace waltune::segment {

void init() {}

} // namespace waltune::segment
