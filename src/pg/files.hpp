// Cleaning up the extension's own temporary files.
#pragma once

#include "pg/server.hpp"

#include <unistd.h>

namespace waltune::pg {

// Only logs a failure, so it serves while a process exits or recovers from an error.
inline void remove_if_exists(const char* path) {
    if (unlink(path) != 0 && errno != ENOENT)
        ereport(LOG, errcode_for_file_access(), errmsg("could not remove file \"%s\": %m", path));
}

} // namespace waltune::pg
