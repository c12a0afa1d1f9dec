#include "pg/server.hpp"

#include "pg/preload.hpp"

namespace waltune::pg {
namespace {
bool was_preloaded = false;
}

void note_how_loaded() { was_preloaded = process_shared_preload_libraries_in_progress; }

bool preloaded() { return was_preloaded; }

void require_preloaded(const char* what) {
    if (!was_preloaded)
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("%s needs pg_waltune to be loaded through \"shared_preload_libraries\"", what),
            errhint("%s", preload_hint));
}

} // namespace waltune::pg
