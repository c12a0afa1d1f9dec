// Keeps the guarantee on a server without the hooks in nextval(), by acting just before a commit.
#pragma once

namespace waltune::sequence {

// Call after install_commit_wait(), so that this runs before it.
void install_used_sequences();

// Call before waltune.sequence_logging takes a new value.
void note_mode_change();

} // namespace waltune::sequence
