#include "run/runner.hpp"

#include <algorithm>
#include <set>

#include "plan/metric.hpp"
#include "results/json.hpp"
#include "results/store.hpp"
#include "run/environment.hpp"
#include "run/measurement.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

namespace bench {
namespace {

bool continues(const Job& job) { return job.resume && holds_experiment(job.folder); }

void require_same_conditions(const Environment& before, const Environment& now) {
    for (const auto& [arm, build] : now.builds)
        if (!before.builds.contains(arm) || before.builds.at(arm) != build)
            fail("arm \"{}\" has been rebuilt since the experiment began, so its runs would not "
                 "compare\nStart again with a new --out.",
                 arm);
    if (before.cpu != now.cpu || before.cpus != now.cpus)
        fail("the experiment began on {} CPUs of type {}, so these runs would not compare\nStart "
             "again with a new --out.",
             before.cpus, before.cpu);
}

// Only what the schedule needs stays in memory.
Run summary_of(const Run& run, const Experiment& experiment) {
    Run summary{.cell = run.cell,
                .arm = run.arm,
                .round = run.round,
                .elapsed = run.elapsed,
                .failure = run.failure};
    for (const std::string& key : {find_metric(experiment.metric).key, std::string("rate")})
        if (run.figures.contains(key))
            summary.figures[key] = run.figures.at(key);
    return summary;
}

class Runner {
public:
    Runner(const Experiment& experiment, const std::vector<Run>& earlier, ResultWriter& writer,
           const Site& site, Progress& progress)
        : experiment_(experiment), writer_(writer), site_(site), progress_(progress) {
        for (const Run& run : earlier)
            if (run.failure.empty())
                runs_.push_back(summary_of(run, experiment));
    }

    void run_all() {
        for (auto slots = next_runs(experiment_, runs_); !slots.empty();
             slots = next_runs(experiment_, runs_))
            for (const Slot& slot : slots)
                run_one(slot);
    }

private:
    void run_one(const Slot& slot);
    double rate_in(const Cell& cell);

    const Experiment& experiment_;
    ResultWriter& writer_;
    const Site& site_;
    Progress& progress_;
    std::vector<Run> runs_;
    std::set<std::string> warned_;
};

double Runner::rate_in(const Cell& cell) {
    if (experiment_.rate_share <= 0)
        return experiment_.rate;
    for (const Run& run : runs_)
        if (run.cell == cell && run.figures.contains("rate"))
            return run.figures.at("rate");
    Run flat_out{.cell = cell, .arm = experiment_.arms.front().name};
    measure(flat_out, experiment_, 0, site_, [&] { progress_.tick(); });
    return experiment_.rate_share * flat_out.figures.at("tps");
}

void Runner::run_one(const Slot& slot) {
    progress_.begin_run(experiment_, runs_, slot);
    const double start = monotonic_time();
    const Run blank{.cell = slot.cell,
                    .arm = experiment_.arms[slot.arm].name,
                    .round = slot.round,
                    .started = unix_time()};
    Run run = blank;
    try {
        measure(run, experiment_, rate_in(slot.cell), site_, [&] { progress_.tick(); });
    } catch (const Error& error) {
        check_for_interrupt();
        run = blank;
        run.failure = error.what();
    }
    end_orphans();
    run.elapsed = monotonic_time() - start;
    writer_.append(run);
    if (!run.failure.empty())
        fail("arm \"{}\" with {}: {}", run.arm, describe(experiment_, run.cell), run.failure);

    const Metric& metric = find_metric(experiment_.metric);
    progress_.end_run(fmt::format("{} {}", format_number(run.figures[metric.key]), metric.heading));
    for (const std::string& warning : run.warnings)
        if (warned_.insert(warning).second)
            progress_.say("warning: " + warning);
    runs_.push_back(summary_of(run, experiment_));
}

} // namespace

std::vector<Run> check_job(const Job& job) {
    if (!continues(job)) {
        require_unused(job.folder);
        return {};
    }
    Results stored = load_experiment(job.folder, TornLine::ignore);
    const Strings changed = differences(stored.experiment, job.experiment);
    if (!changed.empty())
        fail("\"{}\" holds another experiment, which differs in: {}\nIt was begun with: {}",
             job.folder, join(changed, ", "), stored.environment.command);
    return std::move(stored.runs);
}

void carry_out(const Job& job, const std::string& command_line, Workspace& workspace,
               Progress& progress) {
    const Experiment& experiment = job.experiment;
    const Site site(experiment, workspace);
    const Environment environment = describe_environment(experiment, command_line);
    for (const std::string& warning : environment.warnings)
        progress.say("warning: " + warning);

    ResultWriter writer(job.folder);
    Results earlier = continues(job) ? writer.resume() : Results();
    if (continues(job) && next_runs(experiment, earlier.runs).empty())
        return;
    for (const Arm& arm : experiment.arms)
        template_cluster(experiment, arm, workspace);
    if (continues(job))
        require_same_conditions(earlier.environment, environment);
    else
        writer.start(experiment, environment);
    writer.note_temporary_folders({workspace.path(), site.data.path(), site.wal.path()});

    Runner runner(experiment, earlier.runs, writer, site, progress);
    earlier = {};
    runner.run_all();
}

} // namespace bench
