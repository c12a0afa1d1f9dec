#include "sequence/model/known_records.hpp"

namespace waltune::sequence {

std::uint64_t KnownRecords::fingerprint(const Record& record) {
    // Records are aligned, so the lowest bit of an LSN is free.
    const std::uint64_t lsn = record.lsn ^ (record.exact ? 1 : 0);
    return record.file_hash() ^ (record.provisional ? ~lsn : lsn);
}

// A file may use two buckets of one cache line each, which lets the set fill up evenly.
std::size_t KnownRecords::place(std::uint64_t file_hash, std::size_t choice) {
    const std::uint64_t bucket = choice < bucket_size ? file_hash : file_hash >> 32;
    return (bucket * bucket_size + choice % bucket_size) % capacity;
}

std::size_t KnownRecords::find(const Record& record) const {
    const std::uint64_t file_hash = record.file_hash();
    const std::uint64_t wanted = fingerprint(record);
    for (std::size_t choice = 0; choice < places_per_file; choice++)
        if (places_[place(file_hash, choice)].load(std::memory_order_relaxed) == wanted)
            return place(file_hash, choice);
    return capacity;
}

// Alternates between the buckets, and so ends in the emptier one.
std::size_t KnownRecords::find_free(std::uint64_t file_hash) const {
    for (std::size_t depth = 0; depth < bucket_size; depth++)
        for (const std::size_t choice : {depth, depth + bucket_size})
            if (places_[place(file_hash, choice)].load(std::memory_order_relaxed) == 0)
                return place(file_hash, choice);
    return capacity;
}

void KnownRecords::add(const Record& record, std::uint64_t previous_lsn) {
    Record previous = record;
    previous.lsn = previous_lsn;
    std::size_t target = find(previous);
    if (target == capacity)
        target = find_free(record.file_hash());
    if (target == capacity) {
        // A victim that is still in use comes back elsewhere, so in time only dead entries go.
        const std::uint64_t random = fingerprint(record) * 0x9e3779b97f4a7c15 >> 56;
        target = place(record.file_hash(), random % places_per_file);
    }
    places_[target].store(fingerprint(record), std::memory_order_relaxed);
}

} // namespace waltune::sequence
