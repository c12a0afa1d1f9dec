// Replay takes a sequence from the last record that it finds, so a value is safe once one record
// that covers it is durable and every later record covers it too. The second half holds in every
// mode, because each record reaches at least the page's last_value and leaves log_cnt at exactly
// what it covers. The first half is this file's work: find such a record or write one, and hand
// its LSN to the commit.
#include "sequence/fetch.hpp"

#include "pg/hook.hpp"
#include "pg/relation.hpp"
#include "sequence/commit_wait.hpp"
#include "sequence/model/overlaps.hpp"
#include "sequence/patches.hpp"
#include "sequence/records.hpp"
#include "sequence/stats.hpp"

namespace waltune::sequence {
namespace {

// Kept with cached values in place of an LSN. Values with neither are not known to be covered.
constexpr XLogRecPtr provisionally_covered = 1;

// From plan_fetch() to after_fetch(), under one lock on the page.
struct Plan {
    XLogRecPtr old_lsn;
    // For a batch logged early, how many values the old record covers beyond this fetch.
    std::optional<int64> overlap;
};

Overlaps* overlaps = nullptr;
Mode current_mode = Mode::prelog;
Plan plan;

int64 plan_record(Relation sequence, const SequenceFetch* fetch) {
    note_other_wal();
    plan = {fetch->page_lsn, std::nullopt};
    if (current_mode == Mode::per_fetch)
        return 0;

    const Position position{fetch->last_value, fetch->increment, fetch->limit, fetch->count};
    const Batches batches = batches_for(current_mode, sequence, position, fetch->page_lsn);
    const int64 left = fetch->log_cnt - fetch->count;
    if (fetch->must_log || !may_keep_batch(record_of(sequence, fetch->page_lsn), left, batches))
        return batches.next;
    if (!is_running_low(left, batches.present) || !commit_may_avoid_wait())
        return SEQUENCE_PLAN_NO_RECORD;
    // A record that gives values back is waited for, or a crash could still skip them.
    if (batches.next > left)
        plan.overlap = left;
    return batches.next;
}

// An earlier owner of the hook can ask for more records and for smaller batches.
int64 plan_fetch(Relation sequence, const SequenceFetch* fetch) {
    const auto earlier = pg::earlier<plan_fetch>;
    const int64 theirs = earlier != nullptr ? earlier(sequence, fetch) : SEQUENCE_PLAN_DEFAULT;
    if (current_mode == Mode::prelog)
        return theirs;
    if (theirs < 0)
        return plan_record(sequence, fetch);
    SequenceFetch forced = *fetch;
    forced.must_log = true;
    return std::min(theirs, plan_record(sequence, &forced));
}

void remember(Relation sequence, const Record& record, int64 log_cnt) {
    note_own_wal();
    note_record(current_mode, sequence, record, plan.old_lsn, log_cnt);
    if (plan.overlap.has_value()) {
        overlaps->add(record, plan.old_lsn, log_cnt - *plan.overlap);
        flush_after_transaction(record.lsn);
        counters.add(Counter::early_records);
    }
}

XLogRecPtr after_fetch(Relation sequence, XLogRecPtr page_lsn, int64 log_cnt, bool logged) {
    if (const auto earlier = pg::earlier<after_fetch>)
        earlier(sequence, page_lsn, log_cnt, logged);
    counters.add(Counter::fetches);
    if (logged)
        counters.add(Counter::records);
    if (current_mode == Mode::prelog)
        return InvalidXLogRecPtr;

    const Record record = record_of(sequence, page_lsn);
    if (logged)
        remember(sequence, record, log_cnt);
    // The transaction that made the file has a commit record of its own to wait for.
    if (record.provisional)
        return provisionally_covered;
    if (commit_awaits(page_lsn))
        return page_lsn;
    const XLogRecPtr needed = overlaps->needed_lsn(record, log_cnt);
    await_at_commit(needed);
    return needed;
}

XLogRecPtr before_cached_fetch(Relation sequence, XLogRecPtr lsn) {
    if (const auto earlier = pg::earlier<before_cached_fetch>)
        earlier(sequence, InvalidXLogRecPtr);
    counters.add(Counter::fetches);
    if (current_mode == Mode::prelog)
        return lsn;

    const bool provisional = pg::has_uncommitted_file(sequence);
    if (lsn == InvalidXLogRecPtr || (lsn == provisionally_covered && !provisional)) {
        note_other_wal();
        lsn = log_page(sequence);
        note_own_wal();
        counters.add(Counter::records);
    }
    if (provisional)
        return provisionally_covered;
    await_at_commit(lsn);
    return lsn;
}

} // namespace

void install_fetch_hooks() {
    pg::request_shared("pg_waltune sequence overlaps", overlaps);
    pg::take_over<plan_fetch>(fetch_patch.api()->plan);
    pg::take_over<after_fetch>(fetch_patch.api()->fetched);
    pg::take_over<before_cached_fetch>(fetch_patch.api()->cached);
}

bool fetch_hooks_installed() { return overlaps != nullptr; }

void use_mode(Mode mode) { current_mode = mode; }

} // namespace waltune::sequence
