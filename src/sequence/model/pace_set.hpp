// The paces of the few sequences that share one lock. A sequence that finds no room logs each
// fetch.
#pragma once

#include "sequence/model/pace.hpp"

#include <algorithm>
#include <array>

namespace waltune::sequence {

struct SequenceId {
    std::uint32_t database = 0;
    std::uint32_t relation = 0;

    bool operator==(const SequenceId&) const = default;
};

struct PaceSet {
    struct Entry {
        SequenceId sequence;
        Pace pace;
    };

    Pace* find(SequenceId sequence) {
        const auto entry = std::ranges::find(entries, sequence, &Entry::sequence);
        return entry != entries.end() ? &entry->pace : nullptr;
    }

    // Null if all the others are hot or have a batch to give back.
    Pace* find_or_add(SequenceId sequence, std::uint64_t now_ns) {
        if (Pace* pace = find(sequence))
            return pace;
        Entry& least = *std::ranges::min_element(
            entries, {}, [](const Entry& entry) { return entry.pace.worth(); });
        if (!least.pace.may_be_forgotten(now_ns))
            return nullptr;
        least = {sequence, {}};
        return &least.pace;
    }

    std::array<Entry, 8> entries{};
};

} // namespace waltune::sequence
