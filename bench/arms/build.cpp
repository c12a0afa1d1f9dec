#include "arms/build.hpp"

#include <algorithm>
#include <set>

#include <unistd.h>

#include "arms/apply.hpp"
#include "arms/builder.hpp"
#include "arms/installation.hpp"
#include "arms/intake.hpp"
#include "support/error.hpp"
#include "support/programs.hpp"
#include "support/users.hpp"

namespace bench {
namespace {

constexpr const char* base_arm = "base";
constexpr const char* patched_arm = "patched";

struct PlannedArm {
    std::string name;
    Revision revision;
};

void check_arm_names(const BuildRequest& request) {
    std::set<std::string> names;
    for (const auto& [name, value] : request.arms) {
        if (name.empty() || name.starts_with('.') || contains(name, "/") || !is_plain_path(name) ||
            name == build_log_name || name == "arms.txt")
            fail("\"{}\" cannot name an arm's folder\nUse letters, digits and hyphens.", name);
        const bool is_taken =
            !request.patches.empty() &&
            (name == base_arm || name == patched_arm || (request.each && name.starts_with("step")));
        if (is_taken || !names.insert(name).second)
            fail("two arms are named \"{}\"\nGive each its own name.", name);
    }
}

void check_request(const BuildRequest& request) {
    if (request.patches.empty() && request.arms.empty())
        fail("there is nothing to compare the source with\nGive --patch or --arm.");
    if (request.each && request.patches.empty())
        fail("--each needs a series\nGive it with --patch.");
    check_arm_names(request);
    if (request.out.empty() && !request.dry_run)
        fail("there is no folder for the arms\nName a new one with --out.");
    // The log of a failed attempt does not stand in the way of the next.
    if (exists(request.out) && !list_folder(request.out).empty() &&
        list_folder(request.out) != Strings{build_log_name})
        fail("\"{}\" is already in use, and is never overwritten\nName a new folder with --out.",
             request.out);
    for (const std::string& option : request.configure_options)
        if (option.starts_with("--prefix") || option.starts_with("-Dprefix"))
            fail("the prefix belongs to the tool; the arms go to --out");
    if (!request.dry_run)
        for (const std::string& program :
             request.meson ? Strings{"meson", "ninja"} : Strings{"make"})
            require_program(program);
}

// A path, a pattern, or a list of these with commas; none if a part of it names no file.
Strings paths_in(const std::string& value) {
    if (exists(expand_home(value)))
        return {expand_home(value)};
    Strings paths = matching_paths(expand_home(value));
    if (!paths.empty())
        return paths;
    for (const std::string& pattern : split(value, ',')) {
        const Strings matches = matching_paths(expand_home(pattern));
        if (matches.empty())
            return {};
        paths.insert(paths.end(), matches.begin(), matches.end());
    }
    return paths;
}

// Makes a commit of each arm. That fails in seconds, where a build takes minutes.
class Planner {
public:
    Planner(const BuildRequest& request, Source& source, Console& console)
        : request_(request), source_(source), console_(console) {}

    std::vector<PlannedArm> plan() {
        std::vector<PlannedArm> arms;
        if (!request_.patches.empty()) {
            const std::vector<Revision> steps = apply_series(request_.patches, patched_arm);
            for (size_t step = 0; request_.each && step < steps.size(); step++)
                arms.push_back({fmt::format("step{}", step + 1), steps[step]});
            if (!request_.each)
                arms.push_back({patched_arm, steps.back()});
        }
        for (const auto& [name, value] : request_.arms)
            arms.push_back({name, revision_of(name, value)});

        // Two commits can do without a base.
        const auto own_base = std::find_if(arms.begin(), arms.end(),
                                           [](const auto& arm) { return arm.name == base_arm; });
        if (own_base != arms.end())
            std::rotate(arms.begin(), own_base, own_base + 1);
        else if (base_ || arms.size() < 2 || !request_.ref.empty())
            arms.insert(arms.begin(), {base_arm, base()});
        return arms;
    }

private:
    const Revision& base() {
        if (!base_)
            base_ = source_.revision(request_.ref);
        return *base_;
    }

    Revision revision_of(const std::string& arm, const std::string& value) {
        const Strings paths = paths_in(value);
        const bool is_ref = source_.has_ref(value);
        if (is_ref && !paths.empty())
            fail("\"{0}\" is both a path and a ref\nWrite ./{0} for the patches, or {0}^0 for "
                 "the commit.",
                 value);
        if (!is_ref && paths.empty())
            fail("\"{}\" names no patch, and no branch, tag or commit of the source", value);
        return is_ref ? source_.revision(value) : apply_series(paths, arm).back();
    }

    // The source after each patch.
    std::vector<Revision> apply_series(const Strings& paths, const std::string& arm) {
        const PatchSeries series = read_series(paths);
        if (!request_.arms.empty())
            console_.say(fmt::format("Arm {}:", arm));
        for (const std::string& line : series.left_out)
            console_.say("Left out " + printable(line));
        warn(series.warnings);

        Revision revision = base();
        source_.check_out(revision.commit);
        std::vector<Revision> steps;
        for (const Patch& patch : series.patches) {
            const Applied applied = apply_patch(patch, source_);
            revision = {applied.commit, revision.origin + " + " + printable(patch.name)};
            steps.push_back(revision);
            console_.say(
                trim(fmt::format("Applied {}/{}: {} {}", steps.size(), series.patches.size(),
                                 printable(patch.place), applied.manner)));
            warn(applied.warnings);
        }
        return steps;
    }

    void warn(const Strings& warnings) {
        for (const std::string& warning : warnings)
            console_.say("warning: " + printable(warning));
    }

    const BuildRequest& request_;
    Source& source_;
    Console& console_;
    std::optional<Revision> base_;
};

} // namespace

void build_arms(const BuildRequest& request) {
    check_request(request);
    const std::optional<Owner> tester = request.check ? server_user("") : std::nullopt;
    // Not in --out, whose path PostgreSQL's build may be unable to handle.
    const TemporaryFolder work(temporary_parent(tester));
    open_passage(work.path(), tester);
    Console console;
    Source source(request.source, work.path());
    const std::vector<PlannedArm> arms = Planner(request, source, console).plan();
    if (request.dry_run)
        return;

    Builder builder(request, source, tester, console);
    Strings names;
    Strings installations;
    for (const auto& [name, revision] : arms) {
        names.push_back(name);
        installations.push_back(builder.build(name, revision.commit));
        record_origin(installations.back(), revision.origin);
    }
    for (size_t arm = 0; arm < arms.size(); arm++)
        copy_tree(installations[arm], request.out + '/' + names[arm]);
    if (request.each) {
        const std::string& last_step = names[names.size() - request.arms.size() - 1];
        if (symlink(last_step.c_str(), (request.out + '/' + patched_arm).c_str()) != 0)
            fail_with_errno("could not link \"{}/{}\"", request.out, patched_arm);
    }
    record_arms(request.out, names);
    console.say(fmt::format("The arms in {0} are {1}. Compare them with: run --arms {0}",
                            printable(request.out), join(names, ", ")));
}

} // namespace bench
