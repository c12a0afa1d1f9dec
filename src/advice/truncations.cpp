#include "pg/server.hpp"

#include "advice/truncations.hpp"

#include "advice/evidence.hpp"
#include "pg/counters.hpp"
#include "pg/preload.hpp"

extern "C" {
#include "tcop/utility.h"
}

namespace waltune::advice {
namespace {

std::atomic<std::int64_t>* commands = nullptr;
ProcessUtility_hook_type next_hook = nullptr;

void process_utility(PlannedStmt* statement, const char* text, bool read_only_tree,
                     ProcessUtilityContext context, ParamListInfo parameters,
                     QueryEnvironment* environment, DestReceiver* destination,
                     QueryCompletion* completion) {
    const bool truncates = IsA(statement->utilityStmt, TruncateStmt);
    (next_hook != nullptr ? next_hook : standard_ProcessUtility)(
        statement, text, read_only_tree, context, parameters, environment, destination, completion);
    if (truncates)
        commands->fetch_add(1, std::memory_order_relaxed);
}

} // namespace

void watch_truncations() {
    if (!pg::preloaded() || is_available("waltune.fast_drop"))
        return;
    pg::request_shared("pg_waltune truncations", commands);
    pg::add_resetter({"skip", [](void*) { *commands = 0; }});
    next_hook = ProcessUtility_hook;
    ProcessUtility_hook = process_utility;
}

std::int64_t truncate_commands() { return commands != nullptr ? commands->load() : 0; }

} // namespace waltune::advice
