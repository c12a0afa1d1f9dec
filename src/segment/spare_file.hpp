// The private file in which the worker prepares a segment.
#pragma once

#include "pg/wal.hpp"

namespace waltune::segment {

// A method that returns false has logged why. No failure here may stop the server: nothing depends
// on this file yet.
class SpareFile {
public:
    // Crash recovery removes every file with this prefix.
    static constexpr const char* path = XLOGDIR "/xlogtemp.spare";

    bool create();
    // Writes up to so much, and waits for it to reach the disk.
    bool write_more(int piece_bytes);
    bool is_full() const { return written_ == wal_segment_size; }
    // Marks it with its size, flushes it and closes it.
    bool finish();
    // Closes and removes what is left of it.
    void discard();

    static void remove();

private:
    int descriptor_ = -1;
    int written_ = 0;
    pg::SegmentIoReport io_;
};

} // namespace waltune::segment
