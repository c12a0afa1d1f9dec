// Walking an expression tree.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "nodes/nodeFuncs.h"
}

namespace waltune::pg {

// Calls `visit` on each child of `node`, until it returns true.
inline bool walk_children(Node* node, bool (*visit)(Node*, void*), void* context) {
#if PG_VERSION_NUM >= 160000
    return expression_tree_walker_impl(node, visit, context);
#else
    // Declared in C with an empty parameter list, which means none in C++.
    const auto untyped = reinterpret_cast<void (*)()>(visit);
    return expression_tree_walker(node, reinterpret_cast<bool (*)()>(untyped), context);
#endif
}

} // namespace waltune::pg
