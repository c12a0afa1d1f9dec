// Changes the function through which defaults fetch a sequence's values.
#pragma once

#include "pg/server.hpp"

namespace waltune::sequence {

// Calls of `from` on the sequence become calls of `to`.
struct Change {
    Oid sequence_id;
    Oid from;
    Oid to;
};

// Locks and changes each default that has such a call, and returns how many there were.
int change_defaults(const Change& change);

bool any_default_calls(Oid sequence_id, Oid function);

} // namespace waltune::sequence
