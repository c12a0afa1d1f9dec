// pg_waltune_bench build

#include <memory>

#include "arms/build.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"

namespace bench {

Subcommand build_subcommand() {
    const auto request = std::make_shared<BuildRequest>();
    return {"build",
            "Build a base and a patched installation with identical flags",
            {{"--source", "PATH", "PostgreSQL's source: a git checkout, a tarball or a folder",
              store(request->source), Takes::one, true},
             {"--ref", "REF", "The checkout's branch, tag or commit (HEAD)", store(request->ref)},
             {"--patch", "FILE", "The patches in order, or a folder of them",
              append(request->patches), Takes::several, true},
             {"--configure-option", "OPTION", "For both, such as --configure-option=--without-icu",
              append(request->configure_options), Takes::one_each_time},
             {"--jobs", "N", "Parallel jobs (one for each CPU)", store(request->jobs, 1)},
             {"--dry-run", "", "Only check that the patches apply", store(request->dry_run),
              Takes::nothing},
             {"--out", "DIR", "A new folder, which gets base and patched", store(request->out)}},
            [request] { build_arms(*request); }};
}

} // namespace bench
