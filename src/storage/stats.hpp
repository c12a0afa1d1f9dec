// The counters behind waltune.stat_storage.
#pragma once

namespace waltune::storage {

void init_stats();

} // namespace waltune::storage
