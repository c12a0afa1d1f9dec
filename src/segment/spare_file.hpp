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

    // Whether that segment's file is a spare that has not been written to, and not a recycled one.
    static bool became(XLogSegNo segno);

private:
    bool write(const char* data, int bytes, int offset);
    bool write_segment_size();
    // Makes a call that waits for the disk and returns 0 or -1.
    template <typename Call> bool sync(Call call);

    int descriptor_ = -1;
    bool zero_filled_ = false;
    int written_ = 0;
    std::uint64_t write_ns_ = 0;
    std::uint64_t sync_ns_ = 0;
};

} // namespace waltune::segment
