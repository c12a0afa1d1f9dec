// The whole cost model: fixed in size, free of pointers, and not thread-safe.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "skip/model/later_costs.hpp"
#include "skip/model/tablespace_model.hpp"
#include "skip/model/work.hpp"

namespace waltune::skip {

inline constexpr std::size_t max_tablespaces = 16;
// One more slot is shared by the tablespaces that found no room.
inline constexpr std::size_t shared_slot = max_tablespaces;
inline constexpr std::size_t slot_count = max_tablespaces + 1;

// What was decided for one commit, by slot.
using CommitPlan = std::array<Decision, slot_count>;

struct CommitTimes {
    double logging_ms;
    double syncing_ms;
    double flushing_ms; // from then until the transaction has committed
    bool others_were_writing;
    bool flushed = true; // not so if the commit was asynchronous
};

class CostModel {
public:
    struct Slot {
        std::uint32_t tablespace = 0; // 0 if free, and in the shared slot
        TablespaceModel model;
    };

    // Sets use_wal in `files`. `scratch` must have room for as many.
    CommitPlan decide(std::span<File> files, std::span<File> scratch, Situation situation,
                      std::uint64_t checkpoint);
    void learn(const CommitPlan& plan, CommitTimes times);

    void file_dropped(std::uint32_t relnumber) { later_.file_dropped(relnumber); }
    void tablespace_dropped(std::uint32_t tablespace);

    [[nodiscard]] const Slot& slot(std::size_t index) const { return slots_[index]; }
    [[nodiscard]] const LaterCosts& later() const { return later_; }

private:
    std::size_t claim_slot(std::uint32_t tablespace);

    std::array<Slot, slot_count> slots_;
    LaterCosts later_;
};

} // namespace waltune::skip
