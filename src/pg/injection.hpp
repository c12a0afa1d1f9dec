// Places where a test can stop a process. They exist only on servers built for that.
#pragma once

#include "pg/server.hpp"

#ifdef USE_INJECTION_POINTS
extern "C" {
#include "utils/injection_point.h"
}
#endif

namespace waltune::pg {

// Not for a critical section.
inline void injection_point([[maybe_unused]] const char* name) {
#if defined(USE_INJECTION_POINTS) && PG_VERSION_NUM >= 180000
    INJECTION_POINT(name, nullptr);
#elif defined(USE_INJECTION_POINTS)
    INJECTION_POINT(name);
#endif
}

} // namespace waltune::pg
