// What the skip part's core patches export. The layouts are those of the patches' headers.
#pragma once

#include "pg/patch.hpp"
#include "skip/model/work.hpp"

namespace waltune::skip {

// catalog/pending_sync.h, whose PendingSyncFile is File.
struct PendingSyncApi {
    std::uint32_t version;
    void (*choose_hook)(File* files, int count);
    void (*logged_hook)();
    void (*synced_hook)();
};

// storage/fast_sync.h and storage/fast_drop.h
struct BufferSearchApi {
    std::uint32_t version;
    bool enabled;
    void (*search_hook)(bool scanned);
};

inline constinit pg::Patch<PendingSyncApi> choice_patch{"0101-skip", "pending_sync_api", 2};
inline constinit pg::Patch<BufferSearchApi> sync_patch{"0102-skip", "fast_sync_api", 1};
inline constinit pg::Patch<BufferSearchApi> drop_patch{"0103-skip", "fast_drop_api", 1};

} // namespace waltune::skip
