// Which segments exist ahead of insertion. Not for use during recovery.
#pragma once

#include "pg/wal.hpp"

#include <unistd.h>

namespace waltune::segment {

inline XLogSegNo inserting_segment() { return GetXLogInsertRecPtr() / wal_segment_size; }

// The first segment from `first` to `last` that has no file, or else the one after `last`.
inline XLogSegNo first_missing_segment(XLogSegNo first, XLogSegNo last) {
    XLogSegNo segno = first;
    for (; segno <= last; segno++) {
        char path[MAXPGPATH];
        XLogFilePath(path, GetWALInsertionTimeLine(), segno, wal_segment_size);
        if (access(path, F_OK) != 0)
            break;
    }
    return segno;
}

} // namespace waltune::segment
