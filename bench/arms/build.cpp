#include "arms/build.hpp"

#include <cmath>

#include <unistd.h>

#include "arms/installation.hpp"
#include "arms/source.hpp"
#include "support/clock.hpp"
#include "support/console.hpp"
#include "support/error.hpp"
#include "support/proc.hpp"
#include "support/process.hpp"
#include "support/units.hpp"
#include "support/users.hpp"

namespace bench {
namespace {

// One prefix and a relative run path keep the arms' flags identical, and let them be moved.
constexpr const char* prefix = "/usr/local/pgsql";
constexpr const char* run_path = "LDFLAGS += -Wl,-rpath,\\$$ORIGIN/../lib:\\$$ORIGIN\n";
constexpr const char* log_name = "build.log";

void check_request(const BuildRequest& request) {
    if (request.out.empty() && !request.dry_run)
        fail("there is no folder for the arms\nName a new one with --out.");
    // The log of a failed attempt does not stand in the way of the next.
    if (exists(request.out) && !list_folder(request.out).empty() &&
        list_folder(request.out) != Strings{log_name})
        fail("\"{}\" is already in use, and is never overwritten\nName a new folder with --out.",
             request.out);
    for (const std::string& option : request.configure_options)
        if (option.starts_with("--prefix"))
            fail("the prefix belongs to the tool; the arms go to --out");
}

// With ccache, the second arm compiles only what the patches touch.
std::map<std::string, std::string> build_environment(const std::string& work) {
    const char* inherited = std::getenv("PATH");
    std::string path = inherited != nullptr ? inherited : "/usr/bin:/bin";
    for (const std::string& folder : split(path, ':')) {
        const std::string ccache = folder + "/ccache";
        if (!is_executable(ccache))
            continue;
        make_folders(work + "/ccache");
        if (symlink(absolute_path(ccache).c_str(), (work + "/ccache/gcc").c_str()) == 0)
            path.insert(0, work + "/ccache:");
        break;
    }
    // PostgreSQL's makefiles skip generating headers if they think that they are a sub-make.
    return {{"PATH", path},
            {"CCACHE_BASEDIR", work},
            {"CCACHE_NOHASHDIR", "1"},
            {"MAKELEVEL", "0"},
            {"MAKEFLAGS", ""}};
}

class Builder {
public:
    Builder(const BuildRequest& request, std::string work, Console& console)
        : request_(request), work_(std::move(work)),
          log_(absolute_path(request.out) + '/' + log_name), environment_(build_environment(work_)),
          console_(console) {
        make_folders(request.out);
        write_file(log_, "");
    }

    // Returns the installation.
    std::string build(const std::string& arm) {
        Strings configure = {"./configure", fmt::format("--prefix={}", prefix), "--disable-rpath"};
        configure.insert(configure.end(), request_.configure_options.begin(),
                         request_.configure_options.end());
        step("Configuring", arm, configure);
        write_file(fmt::format("{}/{}/src/Makefile.custom", work_, arm), run_path);

        const std::string jobs =
            fmt::format("--jobs={}", request_.jobs > 0 ? request_.jobs : std::ssize(usable_cpus()));
        const std::string stage = fmt::format("{}/{}.installed", work_, arm);
        step("Building", arm, {"make", jobs, "world-bin"});
        step("Installing", arm, {"make", "install-world-bin", "DESTDIR=" + stage});
        return stage + prefix;
    }

private:
    void step(const std::string& verb, const std::string& arm, const Strings& arguments) {
        const double start = monotonic_time();
        const auto elapsed = [&] { return format_duration(std::round(monotonic_time() - start)); };
        Process process({.arguments = arguments,
                         .environment = environment_,
                         .folder = work_ + '/' + arm,
                         .log = log_});
        while (process.running()) {
            console_.show(fmt::format("{} {}: {}", verb, arm, elapsed()));
            pause_for(0.05);
        }
        if (!process.wait())
            fail("{} {} failed\n{}\nThe whole log is {}", lower_case(verb), arm,
                 quote_tail(up_to_last_error(process.output()), 20), log_);
        console_.say(fmt::format("{} {}: done in {}", verb, arm, elapsed()));
    }

    // Parallel jobs go on for a while after the one that failed.
    static std::string up_to_last_error(const std::string& log) {
        constexpr size_t context = 300;
        const size_t error = log.rfind(" error: ");
        return error == std::string::npos ? log : log.substr(0, log.find('\n', error + context));
    }

    const BuildRequest& request_;
    std::string work_;
    std::string log_;
    std::map<std::string, std::string> environment_;
    Console& console_;
};

} // namespace

void build_arms(const BuildRequest& request) {
    check_request(request);
    const Strings patches = list_patches(request.patches);
    // Not in --out, whose path PostgreSQL's build may be unable to handle.
    const TemporaryFolder work(temporary_parent({}));
    Console console;

    // Patches first: they fail in seconds, and a build takes minutes.
    std::map<std::string, std::string> origins;
    origins["patched"] = export_source(request.source, request.ref, work.path() + "/patched");
    for (const std::string& patch : patches) {
        const std::string warning = apply_patch(patch, work.path() + "/patched");
        console.say(warning.empty() ? "Applied " + printable(patch)
                                    : "warning: " + printable(warning));
        origins["patched"] += " + " + name_of(patch);
    }
    if (request.dry_run)
        return;
    origins["base"] = export_source(request.source, request.ref, work.path() + "/base");

    Builder builder(request, work.path(), console);
    std::map<std::string, std::string> installations;
    for (const char* arm : {"patched", "base"})
        installations[arm] = builder.build(arm);
    for (const auto& [arm, installation] : installations) {
        record_origin(installation, origins[arm]);
        copy_tree(installation, request.out + '/' + arm);
    }
    console.say(fmt::format("The arms are {0}/base and {0}/patched", printable(request.out)));
}

} // namespace bench
