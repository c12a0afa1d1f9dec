// waltune.probe_storage()
#pragma once

#include "segment/model/probe.hpp"

namespace waltune::segment {

// Call from init().
void define_probe();

// What the last probe to finish since the server started found. Needs preloading.
std::optional<model::ProbeResult> last_probe();

model::SyncMethod server_sync_method();

} // namespace waltune::segment
