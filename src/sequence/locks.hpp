// The locks for changing a sequence's defaults, in the order that the server's own commands use.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "catalog/objectaddress.h"
}

namespace waltune::sequence {

class DefaultLocks {
public:
    // Works out what to lock, and locks nothing. The caller owns the holders.
    DefaultLocks(Oid sequence_id, std::span<const ObjectAddress> holders);

    // Waits for each lock in turn, but never for the sequence while it holds another. If it had to
    // wait for that, it holds nothing and returns false.
    bool acquire() const;
    void release() const;

    bool include(const DefaultLocks& others) const;

private:
    void release_holders() const;

    Oid sequence_id_;
    List* domains_ = NIL;
    List* relations_ = NIL;
};

} // namespace waltune::sequence
