// A WAL record that a fetch wrote for a sequence.
#pragma once

#include <cstdint>

namespace waltune::sequence {

struct Record {
    std::uint32_t database;
    std::uint32_t file;
    std::uint64_t lsn;
    // Written by the transaction that made the file, and so worthless if that commit is lost.
    bool provisional = false;
    // Covers no value that has not been fetched.
    bool exact = false;

    // Well mixed, and different for any two files.
    std::uint64_t file_hash() const {
        std::uint64_t hash = std::uint64_t{database} << 32 | file;
        for (int round = 0; round < 2; round++)
            hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
        return hash ^ hash >> 32;
    }
};

} // namespace waltune::sequence
