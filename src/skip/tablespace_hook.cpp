#include "skip/tablespace_hook.hpp"

#include "skip/shared_model.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_tablespace_d.h"
}

namespace waltune::skip {
namespace {

object_access_hook_type next_hook = nullptr;

// DROP TABLESPACE is alone in its transaction, and can still fail after the hook.
Oid being_dropped = InvalidOid;

void on_object_access(ObjectAccessType access, Oid catalog, Oid object, int column, void* detail) {
    if (next_hook != nullptr)
        next_hook(access, catalog, object, column, detail);
    if (access == OAT_DROP && catalog == TableSpaceRelationId)
        being_dropped = object;
}

void on_transaction_event(XactEvent event, void*) {
    if (being_dropped == InvalidOid || event == XACT_EVENT_PRE_COMMIT)
        return;
    if (event == XACT_EVENT_COMMIT)
        with_model([](CostModel& model) { model.tablespace_dropped(being_dropped); });
    being_dropped = InvalidOid;
}

} // namespace

void install_tablespace_hook() {
    next_hook = object_access_hook;
    object_access_hook = on_object_access;
    RegisterXactCallback(on_transaction_event, nullptr);
}

} // namespace waltune::skip
