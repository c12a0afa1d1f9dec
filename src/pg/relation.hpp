// Relations and types: their files, their owners and their defaults.
#pragma once

#include "pg/server.hpp"

extern "C" {
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type_d.h"
#include "utils/acl.h"
#include "utils/rel.h"
}

namespace waltune::pg {

#if PG_VERSION_NUM >= 160000
inline RelFileLocator file_locator(Relation relation) { return relation->rd_locator; }
inline Oid file_number(Relation relation) { return relation->rd_locator.relNumber; }

// Whether this transaction created the relation or gave it a new file.
inline bool has_uncommitted_file(Relation relation) {
    return relation->rd_createSubid != InvalidSubTransactionId ||
           relation->rd_firstRelfilelocatorSubid != InvalidSubTransactionId;
}

inline bool owns_relation(Oid relation) {
    return object_ownercheck(RelationRelationId, relation, GetUserId());
}

inline bool owns_type(Oid type) { return object_ownercheck(TypeRelationId, type, GetUserId()); }
#else
inline RelFileNode file_locator(Relation relation) { return relation->rd_node; }
inline Oid file_number(Relation relation) { return relation->rd_node.relNode; }

inline bool has_uncommitted_file(Relation relation) {
    return relation->rd_createSubid != InvalidSubTransactionId ||
           relation->rd_firstRelfilenodeSubid != InvalidSubTransactionId;
}

inline bool owns_relation(Oid relation) { return pg_class_ownercheck(relation, GetUserId()); }
inline bool owns_type(Oid type) { return pg_type_ownercheck(type, GetUserId()); }
#endif

inline void store_column_default(Relation relation, AttrNumber column, Node* expression) {
#if PG_VERSION_NUM >= 180000
    StoreAttrDefault(relation, column, expression, false);
#else
    StoreAttrDefault(relation, column, expression, false, false);
#endif
}

} // namespace waltune::pg
