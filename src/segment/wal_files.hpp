// Which segments exist ahead of writing. Not for use during recovery.
#pragma once

#include "pg/wal.hpp"

#include <unistd.h>

namespace waltune::segment {

// Files are needed here, however far ahead a long record has put insertion.
inline XLogSegNo writing_segment() { return GetXLogWriteRecPtr() / wal_segment_size; }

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
