// What the build puts inside the program, so that it is one file that can be moved.
#pragma once

#include <string_view>

namespace bench {

std::string_view tool_version();
// The shared library built from fsync_delay/.
std::string_view fsync_delay_library();

} // namespace bench
