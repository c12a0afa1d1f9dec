// The other programs that the tool runs.
#pragma once

#include <string>

namespace bench {

std::string search_path();
// Empty if it is not on the path.
std::string find_program(const std::string& name);
// Throws with the command that installs it. A name with a slash is not looked for.
void require_program(const std::string& name);

} // namespace bench
