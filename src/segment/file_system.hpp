// What the operating system says about the file system that holds a folder.
#pragma once

#include "segment/model/file_system.hpp"

#include <cstdint>
#include <optional>

namespace waltune::segment {

// What an unprivileged process may still use; empty if the system does not say.
std::optional<std::uint64_t> free_bytes(const char* folder);

model::FileSystem identify_file_system(const char* folder);

} // namespace waltune::segment
