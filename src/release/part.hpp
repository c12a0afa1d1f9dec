// Early lock release: the next writer of a row goes on before a commit is flushed.
#pragma once

namespace waltune::release {

void init();

} // namespace waltune::release
