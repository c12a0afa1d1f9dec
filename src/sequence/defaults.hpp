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

bool owns_holder(const ObjectAddress& holder);

// Stores the expression as it is. Parsing it again would run its constants' input functions, and
// so code of the holder's owner, with the caller's privileges.
void write_default(const ObjectAddress& holder, Node* expression);

} // namespace waltune::sequence
