// Frees a dropped tablespace's place in the model.
#pragma once

namespace waltune::skip {

void install_tablespace_hook();

} // namespace waltune::skip
