// For a batch that was logged early: which of its values the record before it covers too.
//
// Those need not wait for the new record. Losing an entry only makes them wait, so a slot that is
// taken or busy is simply a miss.
#pragma once

#include "sequence/model/record.hpp"

#include <array>
#include <atomic>
#include <cstddef>

namespace waltune::sequence {

class Overlaps {
public:
    // Only the last `fresh` values of `record`'s batch are beyond the record at `earlier_lsn`.
    void add(const Record& record, std::uint64_t earlier_lsn, std::int64_t fresh);

    // The LSN that a fetch depends on if it leaves `left` values of `record`'s batch unused.
    std::uint64_t needed_lsn(const Record& record, std::int64_t left);

private:
    struct alignas(64) Slot {
        std::atomic_flag busy;
        std::uint64_t lsn = 0;
        std::uint64_t earlier_lsn = 0;
        std::int64_t fresh = 0;
    };

    Slot& slot_of(const Record& record) { return slots_[record.file_hash() % slots_.size()]; }

    std::array<Slot, 256> slots_{};
};

} // namespace waltune::sequence
