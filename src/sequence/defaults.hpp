// The defaults, of columns and of domains, that name a sequence.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "catalog/objectaddress.h"
}

namespace waltune::sequence {

// The columns and domains whose default depends on the sequence, oldest first.
std::span<ObjectAddress> find_default_holders(Oid sequence_id);

// A copy of the default, or null if there is none any more.
Node* read_default(const ObjectAddress& holder);

// Takes the lock that write_default() needs, if the user may alter the holder.
void lock_holder(const ObjectAddress& holder);

// Runs an ordinary ALTER command, so that privileges, dependencies and event triggers all apply.
void write_default(const ObjectAddress& holder, Node* expression);

} // namespace waltune::sequence
