#include "skip/model/cost_model.hpp"

#include <algorithm>

namespace waltune::skip {
namespace {

// The estimate for one path over several tablespaces, which share a flush.
class JointEstimate {
public:
    void add(double ms, double flush_ms) {
        if (ms == 0)
            return;
        flush_ms = std::min(flush_ms, ms);
        own_ms_ += ms - flush_ms;
        flush_ms_ = std::max(flush_ms_, flush_ms);
    }
    [[nodiscard]] double ms() const { return own_ms_ + flush_ms_; }
    [[nodiscard]] double flush_ms() const { return flush_ms_; }
    [[nodiscard]] double share(double part_ms) const { return part_ms == 0 ? 0 : part_ms / ms(); }

private:
    double own_ms_ = 0;
    double flush_ms_ = 0;
};

} // namespace

std::size_t CostModel::claim_slot(std::uint32_t tablespace) {
    std::size_t free = shared_slot;
    for (std::size_t i = 0; i < max_tablespaces; i++) {
        if (slots_[i].tablespace == tablespace)
            return i;
        if (slots_[i].tablespace == 0)
            free = std::min(free, i);
    }
    if (free != shared_slot)
        slots_[free].tablespace = tablespace;
    return free;
}

void CostModel::tablespace_dropped(std::uint32_t tablespace) {
    for (std::size_t i = 0; i < max_tablespaces; i++)
        if (slots_[i].tablespace == tablespace)
            slots_[i] = {};
}

CommitPlan CostModel::decide(std::span<File> files, std::span<File> scratch, Situation situation,
                             std::uint64_t checkpoint) {
    std::array<bool, slot_count> involved{};
    for (const File& file : files) {
        involved[claim_slot(file.tablespace)] = true;
        later_.file_created(file.relnumber, checkpoint);
    }

    CommitPlan plan{};
    for (std::size_t slot = 0; slot < slot_count; slot++) {
        if (!involved[slot])
            continue;

        std::size_t count = 0;
        for (const File& file : files)
            if (claim_slot(file.tablespace) == slot)
                scratch[count++] = file;

        plan[slot] = slots_[slot].model.decide(scratch.first(count), situation, later_);
        situation.syncing_anyway |= !plan[slot].division.fsync.empty();

        count = 0;
        for (File& file : files) {
            if (claim_slot(file.tablespace) != slot)
                continue;
            const bool use_wal = scratch[count++].use_wal;
            if (use_wal && !file.use_wal)
                situation.wal_page_limit -= file.pages;
            file.use_wal = use_wal;
        }
    }
    return plan;
}

// A path is timed as a whole, so its tablespaces share the error in proportion.
void CostModel::learn(const CommitPlan& plan, CommitTimes times) {
    // All sessions go by these prices, so an asynchronous commit is charged the flush that it left
    // to someone else.
    for (std::size_t slot = 0; slot < slot_count && !times.flushed; slot++)
        if (plan[slot].number > 0)
            times.flushing_ms = std::max(times.flushing_ms, slots_[slot].model.timed_flush_ms());

    JointEstimate wal;
    JointEstimate fsync;
    for (std::size_t slot = 0; slot < slot_count; slot++) {
        const TablespaceModel& model = slots_[slot].model;
        wal.add(model.wal().prices().of(plan[slot].division.wal), model.bare_flush_ms());
        fsync.add(model.fsync().prices().of(plan[slot].division.fsync), model.bare_flush_ms());
    }

    // If pages were logged, the flush was longer than the fsync path's share.
    const bool logged = wal.ms() > 0;
    const double wal_ms = times.logging_ms + times.flushing_ms;
    const double flush_ms = logged ? std::min(fsync.flush_ms(), wal_ms) : times.flushing_ms;

    for (std::size_t slot = 0; slot < slot_count; slot++) {
        if (plan[slot].number == 0)
            continue;
        TablespaceModel& model = slots_[slot].model;
        const Division& division = plan[slot].division;
        model.learn(plan[slot], wal_ms * wal.share(model.wal().prices().of(division.wal)),
                    (times.syncing_ms + flush_ms) *
                        fsync.share(model.fsync().prices().of(division.fsync)));
        if (!logged && times.flushed)
            model.learn_bare_flush(times.flushing_ms);
    }
    later_.commit_ended(times.others_were_writing);
}

} // namespace waltune::skip
