// Cumulative counters that cost a backend one store to a cache line of its own.
//
// Only a slot's process writes it, so an increment needs no atomic read-modify-write and is safe in
// a critical section. Slots never go down: a reset remembers their sums, and a reader subtracts
// those.
#pragma once

#include "pg/shmem.hpp"

extern "C" {
#include "datatype/timestamp.h"
}

namespace waltune::pg {

// How waltune.reset_stats(part) reaches a part's statistics. A part may add several.
struct Resetter {
    const char* part;
    void (*reset)(void* owner);
    void* owner = nullptr;
};

void add_resetter(const Resetter& resetter);
std::span<const Resetter> resetters();

TimestampTz current_timestamp();

// `Counter` is an enum whose last member is `count`.
template <typename Counter> class Counters {
    static constexpr auto count = static_cast<std::size_t>(Counter::count);

public:
    struct Totals {
        std::array<std::int64_t, count> values;
        TimestampTz reset_at;

        std::int64_t operator[](Counter counter) const {
            return values[static_cast<std::size_t>(counter)];
        }
    };

    // Call from a part's init(), when preloaded.
    void request(const char* part, const char* shmem_name) {
        request_shmem(
            {shmem_name, [](void*) { return sizeof(Header) + sizeof(Slot) * process_slots(); },
             [](void* self, void* memory) { static_cast<Counters*>(self)->attach(memory); }, this});
        add_resetter({part, [](void* self) { static_cast<Counters*>(self)->reset(); }, this});
    }

    void add(Counter counter, std::uint64_t amount = 1) {
        const int slot = my_process_slot();
        if (slot < 0)
            return;
        Cell& cell = slots_[slot].cells[static_cast<std::size_t>(counter)];
        cell.store(cell.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
    }

    Totals totals() const {
        Totals totals{{}, header_->reset_at.load()};
        for (std::size_t i = 0; i < count; i++) {
            // The baseline first, so that a reset meanwhile cannot make the difference negative.
            const std::uint64_t baseline = header_->baseline[i].load();
            totals.values[i] = static_cast<std::int64_t>(sum(i) - baseline);
        }
        return totals;
    }

private:
    using Cell = std::atomic<std::uint64_t>;
    static_assert(Cell::is_always_lock_free, "processes can share only lock-free atomics");

    struct alignas(cache_line) Slot {
        std::array<Cell, count> cells;
    };
    struct alignas(cache_line) Header {
        std::array<Cell, count> baseline;
        std::atomic<TimestampTz> reset_at;
    };

    void attach(void* memory) {
        header_ = new (memory) Header();
        slots_ = new (header_ + 1) Slot[process_slots()]();
        header_->reset_at = current_timestamp();
    }

    std::uint64_t sum(std::size_t counter) const {
        std::uint64_t total = 0;
        for (int slot = 0; slot < process_slots(); slot++)
            total += slots_[slot].cells[counter].load(std::memory_order_relaxed);
        return total;
    }

    void reset() {
        for (std::size_t i = 0; i < count; i++)
            header_->baseline[i] = sum(i);
        header_->reset_at = current_timestamp();
    }

    Header* header_ = nullptr;
    Slot* slots_ = nullptr;
};

// One set for the whole server, where a set for each process would not earn its memory.
template <std::size_t count> class ServerCounters {
public:
    // Call from a part's init(), when preloaded.
    void request(const char* part, const char* shmem_name) {
        request_shared(shmem_name, shared_);
        add_resetter({part, [](void* self) { static_cast<ServerCounters*>(self)->reset(); }, this});
    }

    void add(std::size_t counter, std::int64_t amount = 1) {
        shared_->values[counter].fetch_add(amount, std::memory_order_relaxed);
    }

    std::int64_t operator[](std::size_t counter) const { return shared_->values[counter]; }
    TimestampTz reset_at() const { return shared_->reset_at; }

private:
    struct Shared {
        std::array<std::atomic<std::int64_t>, count> values{};
        std::atomic<TimestampTz> reset_at = current_timestamp();
    };

    void reset() {
        for (auto& value : shared_->values)
            value = 0;
        shared_->reset_at = current_timestamp();
    }

    Shared* shared_ = nullptr;
};

} // namespace waltune::pg
