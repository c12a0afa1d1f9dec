#include "sequence/model/overlaps.hpp"

namespace waltune::sequence {

void Overlaps::add(const Record& record, std::uint64_t earlier_lsn, std::int64_t fresh) {
    Slot& slot = slot_of(record);
    if (slot.busy.test_and_set(std::memory_order_acquire))
        return;
    slot.lsn = record.lsn;
    slot.earlier_lsn = earlier_lsn;
    slot.fresh = fresh;
    slot.busy.clear(std::memory_order_release);
}

std::uint64_t Overlaps::needed_lsn(const Record& record, std::int64_t left) {
    Slot& slot = slot_of(record);
    if (slot.busy.test_and_set(std::memory_order_acquire))
        return record.lsn;
    const bool overlaps = slot.lsn == record.lsn && left >= slot.fresh;
    const std::uint64_t needed = overlaps ? slot.earlier_lsn : record.lsn;
    slot.busy.clear(std::memory_order_release);
    return needed;
}

} // namespace waltune::sequence
