// The records that are known to cover their page's log_cnt.
//
// A page's LSN proves nothing: CREATE DATABASE, a rewrite and a commit at wal_level = minimal all
// put a page with a nonzero count into WAL as it is. So a count is trusted only if the page's file
// and LSN are found here. Losing an entry costs one more record and nothing else, which is why the
// set has a fixed size and no lock.
//
// An entry is a 64-bit fingerprint. That of a copied page never equals its source's; any other two
// are equal once in 2^64.
#pragma once

#include "sequence/model/record.hpp"

#include <array>
#include <atomic>
#include <cstddef>

namespace waltune::sequence {

class KnownRecords {
public:
    static constexpr std::size_t capacity = std::size_t{1} << 17;

    bool contains(const Record& record) const { return find(record) != capacity; }

    // Takes the place of the file's record at `previous_lsn`, else a free one, else anyone's.
    void add(const Record& record, std::uint64_t previous_lsn);

private:
    static constexpr std::size_t bucket_size = 8;
    static constexpr std::size_t places_per_file = 2 * bucket_size;

    static std::uint64_t fingerprint(const Record& record);
    static std::size_t place(std::uint64_t file_hash, std::size_t choice);

    // Both return `capacity` if there is no such place.
    std::size_t find(const Record& record) const;
    std::size_t find_free(std::uint64_t file_hash) const;

    alignas(64) std::array<std::atomic<std::uint64_t>, capacity> places_{};
};

} // namespace waltune::sequence
