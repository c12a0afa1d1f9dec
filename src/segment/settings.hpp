// waltune.spare_segments and waltune.wal_cache.
#pragma once

#include "pg/settings.hpp"

namespace waltune::segment {

extern pg::Setting spare_segments;
extern pg::Setting wal_cache;

// Whether this server has the OS release a finished segment's pages.
bool drops_finished_segments();

} // namespace waltune::segment
