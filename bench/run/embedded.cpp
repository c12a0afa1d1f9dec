#include "run/embedded.hpp"

asm(".pushsection .rodata\n"
    "fsync_delay_begin: .incbin \"" FSYNC_DELAY_PATH "\"\n"
    "fsync_delay_end:\n"
    ".popsection");

extern "C" [[gnu::visibility("hidden")]] const char fsync_delay_begin[], fsync_delay_end[];

namespace bench {

std::string_view tool_version() { return "pg_waltune_bench " BENCH_VERSION; }

std::string_view fsync_delay_library() { return {&fsync_delay_begin[0], &fsync_delay_end[0]}; }

} // namespace bench
