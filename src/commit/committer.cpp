#include "pg/server.hpp"

#include "commit/committer.hpp"
#include "commit/model/regularity.hpp"

extern "C" {
#include "access/xact.h"
#include "replication/syncrep.h"
#include "utils/timestamp.h"
}

namespace waltune::commit {
namespace {

Regularity regularity;
TimestampTz flushed_at = 0;
TimestampTz returned_at = 0;
bool awaits_standby = false;

std::uint64_t ns_between(TimestampTz earlier, TimestampTz later) {
    return static_cast<std::uint64_t>(std::max<TimestampTz>(later - earlier, 0)) * 1000;
}

void on_transaction_event(XactEvent event, void*) {
    if (awaits_standby && (event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE)) {
        awaits_standby = false;
        returned_at = GetCurrentTimestamp();
    }
}

} // namespace

void init_committer() { RegisterXactCallback(on_transaction_event, nullptr); }

void note_commit_flushed() {
    flushed_at = returned_at = GetCurrentTimestamp();
    awaits_standby = SyncRepStandbyNames != nullptr && SyncRepStandbyNames[0] != '\0' &&
                     synchronous_commit > SYNCHRONOUS_COMMIT_LOCAL_FLUSH;
}

bool commits_as_regular(std::uint64_t flush_ns) {
    return regularity.commits_as_regular(
        ns_between(returned_at, GetCurrentTransactionStartTimestamp()), flush_ns);
}

std::uint64_t last_standby_wait_ns() { return ns_between(flushed_at, returned_at); }

} // namespace waltune::commit
