#include "sequence/part.hpp"

namespace waltune::sequence {

void init() {}

} // namespace waltune::sequence
