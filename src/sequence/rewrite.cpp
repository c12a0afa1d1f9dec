#include "sequence/rewrite.hpp"

#include "pg/expression.hpp"
#include "pg/relation.hpp"
#include "sequence/defaults.hpp"
#include "sequence/locks.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
}

namespace waltune::sequence {
namespace {

bool is_call_to_change(Node* node, const Change& change) {
    if (!IsA(node, FuncExpr) || castNode(FuncExpr, node)->funcid != change.from)
        return false;
    auto* argument = static_cast<Node*>(linitial(castNode(FuncExpr, node)->args));
    while (IsA(argument, RelabelType))
        argument = reinterpret_cast<Node*>(castNode(RelabelType, argument)->arg);
    return IsA(argument, Const) && !castNode(Const, argument)->constisnull &&
           DatumGetObjectId(castNode(Const, argument)->constvalue) == change.sequence_id;
}

struct Walk {
    const Change& change;
    bool changed = false;
};

bool change_calls(Node* node, void* context) {
    if (node == nullptr)
        return false;
    auto* walk = static_cast<Walk*>(context);
    if (is_call_to_change(node, walk->change)) {
        castNode(FuncExpr, node)->funcid = walk->change.to;
        walk->changed = true;
    }
    return pg::walk_children(node, change_calls, context);
}

// The holder's default after the change, or null if it has no call to change.
Node* changed_default(const ObjectAddress& holder, const Change& change) {
    Node* expression = read_default(holder);
    Walk walk{change};
    change_calls(expression, &walk);
    return walk.changed ? expression : nullptr;
}

bool belongs_to_another_session(const ObjectAddress& holder) {
    return holder.classId == RelationRelationId &&
           isOtherTempNamespace(get_rel_namespace(holder.objectId));
}

// Anyone can name a sequence in a default, which must not stop its owner from protecting their own.
bool may_change(const ObjectAddress& holder, Oid sequence_id, bool warn) {
    if (owns_holder(holder))
        return true;
    if (!pg::owns_relation(sequence_id))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("permission denied to change the default of %s",
                       getObjectDescription(&holder, false)),
                errhint("Its owner or a superuser can change it."));
    if (warn)
        ereport(WARNING,
                errmsg("the default of %s was not changed", getObjectDescription(&holder, false)),
                errdetail("It belongs to another role."),
                errhint("Its owner or a superuser can change it."));
    return false;
}

// Only a caller who may change a default gets to lock its holder.
std::span<ObjectAddress> holders_to_change(const Change& change, bool warn) {
    const std::span holders = find_default_holders(change.sequence_id);
    const auto end =
        std::remove_if(holders.begin(), holders.end(), [&](const ObjectAddress& holder) {
            CHECK_FOR_INTERRUPTS();
            return belongs_to_another_session(holder) ||
                   changed_default(holder, change) == nullptr ||
                   !may_change(holder, change.sequence_id, warn);
        });
    return {holders.begin(), end};
}

} // namespace

// While we wait, a new partition can copy a default, or a table can get a new parent or owner.
std::span<ObjectAddress> lock_defaults(const Change& change) {
    for (;;) {
        const DefaultLocks locks(change.sequence_id, holders_to_change(change, false));
        if (!locks.acquire())
            continue;
        const std::span holders = holders_to_change(change, true);
        if (locks.include(DefaultLocks(change.sequence_id, holders)))
            return holders;
        locks.release();
    }
}

int change_defaults(const Change& change, std::span<ObjectAddress> holders) {
    int changed = 0;
    for (const ObjectAddress& holder : holders) {
        CHECK_FOR_INTERRUPTS();
        // ALTER DOMAIN takes no lock that ours would hold up.
        if (Node* expression = changed_default(holder, change)) {
            write_default(holder, expression);
            changed++;
        }
    }
    // Prepared statements do not notice a domain's new default, but they do depend on the sequence.
    if (changed > 0)
        CacheInvalidateRelcacheByRelid(change.sequence_id);
    return changed;
}

bool any_default_calls(Oid sequence_id, Oid function) {
    const Change to_itself{sequence_id, function, function};
    return std::ranges::any_of(find_default_holders(sequence_id), [&](const ObjectAddress& holder) {
        return changed_default(holder, to_itself) != nullptr;
    });
}

} // namespace waltune::sequence
