// How this process's client commits, which decides whether a flush should wait for it.
#pragma once

#include <cstdint>

namespace waltune::commit {

void init_committer();

// A flush for this process's commit has returned. Safe in a critical section, like those below.
void note_commit_flushed();

// Notes the commit that is about to be flushed; see Regularity.
bool commits_as_regular(std::uint64_t flush_ns);

// How long this process's last commit waited for a synchronous standby after its flush.
std::uint64_t last_standby_wait_ns();

} // namespace waltune::commit
