// waltune.adaptive_skip, waltune.fast_sync and waltune.fast_drop.
#pragma once

#include <cstdint>

namespace waltune::skip {

void define_settings();

// Whether wal_skip_threshold has a value from any source, which overrules the model.
bool threshold_is_set();

// Whether the model, and not wal_skip_threshold, decides for this session's next commit.
bool choosing_adaptively();

// The most pages that one commit may WAL-log beyond those that stock would.
std::uint64_t wal_page_limit();

} // namespace waltune::skip
