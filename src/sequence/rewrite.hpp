// Changes the function through which defaults fetch a sequence's values.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "catalog/objectaddress.h"
}

namespace waltune::sequence {

// Calls of `from` on the sequence become calls of `to`.
struct Change {
    Oid sequence_id;
    Oid from;
    Oid to;
};

// Locks the sequence, which may be gone by then, and the holders of the defaults that have such a
// call. Returns those.
std::span<ObjectAddress> lock_defaults(const Change& change);

// Returns how many defaults it changed.
int change_defaults(const Change& change, std::span<ObjectAddress> holders);

bool any_default_calls(Oid sequence_id, Oid function);

} // namespace waltune::sequence
