#include "release/pause.hpp"

#include "pg/hook.hpp"
#include "pg/timing.hpp"
#include "release/model/free_flushes.hpp"
#include "release/patches.hpp"
#include "release/stats.hpp"

extern "C" {
#include "access/xact.h"
#include "access/xlog.h"
}

namespace waltune::release {
namespace {

bool asked = false;
FreeFlushes free_flushes;

// Of the present transaction.
bool met_a_commit = false;
std::uint64_t commit_began_ns = 0; // 0 unless its commit is being timed

void tell_patch() {
    if (auto* api = patch.api())
        api->enabled = asked && !free_flushes.prevail();
}

void note_event(EarlyReleaseEvent event) {
    met_a_commit |= event == EARLY_RELEASE_DEPENDED || event == EARLY_RELEASE_ROW_WAIT;
}

void leave_out_wait(uint64 waited_ns) {
    if (commit_began_ns != 0)
        commit_began_ns += waited_ns;
}

bool commit_will_flush() {
    return synchronous_commit != SYNCHRONOUS_COMMIT_OFF && XactLastRecEnd != InvalidXLogRecPtr &&
           TransactionIdIsValid(GetTopTransactionIdIfAny());
}

void on_transaction_event(XactEvent event, void*) {
    if (!asked && !met_a_commit)
        return;
    if (event == XACT_EVENT_PRE_COMMIT) {
        if (asked && commit_will_flush())
            commit_began_ns = pg::now_ns();
        return;
    }
    if (event == XACT_EVENT_COMMIT && commit_began_ns != 0) {
        if (free_flushes.prevail())
            count_free_flush();
        free_flushes.commit_took(pg::now_ns() - commit_began_ns, met_a_commit);
        tell_patch();
    }
    met_a_commit = false;
    commit_began_ns = 0;
}

} // namespace

void init_pause() {
    if (auto* api = patch.api()) {
        pg::chain<note_event>(api->event_hook);
        pg::chain<leave_out_wait>(api->wait_hook);
        RegisterXactCallback(on_transaction_event, nullptr);
    }
}

void ask_for_early_release(int on) {
    asked = on != 0;
    tell_patch();
}

} // namespace waltune::release
