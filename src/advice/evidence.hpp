// The settings, counters and measurements that waltune.advise() goes by. All need preloading.
#pragma once

#include "advice/model/activity_rules.hpp"
#include "advice/model/storage_rules.hpp"

namespace waltune::advice {

model::Storage storage_evidence();
model::WalBuffers wal_buffer_evidence();
model::Segments segment_evidence();
model::NewFiles new_file_evidence();
model::Sequences sequence_evidence();
model::Commits commit_evidence();

// Whether the server has the patch, if any, that this waltune setting needs.
bool is_available(const char* setting);

} // namespace waltune::advice
