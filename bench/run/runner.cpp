#include "run/runner.hpp"

#include <algorithm>
#include <set>

#include "plan/metric.hpp"
#include "results/store.hpp"
#include "run/counting.hpp"
#include "run/environment.hpp"
#include "run/measurement.hpp"
#include "stats/comparison.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

namespace bench {
namespace {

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

std::vector<Run> missing_profiles(const Experiment& experiment, const std::vector<Run>& profiles) {
    std::vector<Run> missing;
    for (const Cell& cell : experiment.cells())
        for (const Arm& arm : experiment.arms)
            if (experiment.profile && finished_runs(profiles, cell, arm.name).empty())
                missing.push_back({.cell = cell, .arm = arm.name});
    return missing;
}

// Only what the schedule needs stays in memory.
Run summary_of(const Run& run, const Experiment& experiment) {
    Run summary{.cell = run.cell,
                .arm = run.arm,
                .round = run.round,
                .elapsed = run.elapsed,
                .failure = run.failure};
    for (const std::string& key :
         Strings{metric_of(experiment, experiment.metric).key, "rate", "counted_transactions"})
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

    void profile(std::vector<Run> profiles);

private:
    void run_one(const Slot& slot);
    void fill(Run& run);
    Pace pace_in(const Cell& cell);
    Figures try_baseline(const Cell& cell, double seconds, double warm_up);
    void pass_over(Run& run, Pass pass, const Pace& pace, const Experiment& experiment) {
        measure(run, pass, pace, experiment, site_, [&] { progress_.tick(); });
    }

    const Experiment& experiment_;
    ResultWriter& writer_;
    const Site& site_;
    Progress& progress_;
    std::vector<Run> runs_;
    std::set<std::string> warned_;
};

Figures Runner::try_baseline(const Cell& cell, double seconds, double warm_up) {
    Experiment trial = experiment_;
    trial.seconds = seconds;
    trial.warm_up = warm_up;
    Run flat_out{.cell = cell, .arm = experiment_.arms.front().name};
    pass_over(flat_out, Pass::time, {}, trial);
    return flat_out.figures;
}

Pace Runner::pace_in(const Cell& cell) {
    for (const Run& run : runs_)
        if (run.cell == cell)
            return {value_or_zero(run.figures, "rate"),
                    static_cast<int64_t>(value_or_zero(run.figures, "counted_transactions"))};
    Pace pace{experiment_.rate, experiment_.once ? 1 : experiment_.transactions};
    if (experiment_.rate_share > 0)
        pace.rate = experiment_.rate_share *
                    try_baseline(cell, experiment_.seconds, experiment_.warm_up).at("tps");
    if (experiment_.counts_instructions() && pace.transactions == 0)
        pace.transactions =
            transactions_to_count(experiment_, cell, try_baseline(cell, 0.2, 0).at("cpu_us"));
    return pace;
}

void Runner::fill(Run& run) {
    const Pace pace = pace_in(run.cell);
    if (experiment_.is_timed())
        pass_over(run, Pass::time, pace, experiment_);
    // Last, so that the measures are those after a fixed number of transactions.
    if (experiment_.counts_instructions())
        pass_over(run, Pass::count, pace, experiment_);
    for (const std::string& name : experiment_.metric_names()) {
        if (figure_of(run, metric_of(experiment_, name).key))
            continue;
        if (name == experiment_.metric)
            fail("a run of this kind has no figure {}\nChoose another --metric.", name);
        run.warnings.push_back(fmt::format("The figure {} was not collected.", name));
    }
}

void Runner::profile(std::vector<Run> profiles) {
    for (size_t done = 0; done < profiles.size(); done++) {
        Run run = std::move(profiles[done]);
        progress_.begin_profile(experiment_, run, profiles.size() - done);
        run.started = unix_time();
        pass_over(run, Pass::profile, pace_in(run.cell), experiment_);
        end_orphans();
        run.elapsed = unix_time() - run.started;
        writer_.append_profile(run);
        progress_.end_run(fmt::format("{} stacks", run.stacks.size()));
        if (run.stacks.empty())
            progress_.say("warning: The server was too seldom on a CPU for a profile.");
    }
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
        fill(run);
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

    const Metric metric = metric_of(experiment_, experiment_.metric);
    progress_.end_run(fmt::format("{} {}", format_number(run.figures[metric.key]), metric.heading));
    for (const std::string& warning : run.warnings)
        if (warned_.insert(warning).second)
            progress_.say("warning: " + warning);
    runs_.push_back(summary_of(run, experiment_));
}

} // namespace

void carry_out(const Job& job, const std::string& command_line, Workspace& workspace,
               Progress& progress) {
    const Experiment& experiment = job.experiment;
    const Site site(experiment, workspace);
    const Environment environment = describe_environment(experiment, command_line);
    for (const std::string& warning : environment.warnings)
        progress.say("warning: " + warning);

    ResultWriter writer(job.folder);
    Results earlier = job.continues ? writer.resume() : Results();
    std::vector<Run> profiles = missing_profiles(experiment, earlier.profiles);
    if (job.continues && next_runs(experiment, earlier.runs).empty() && profiles.empty())
        return;
    for (const Arm& arm : experiment.arms)
        template_cluster(experiment, arm, workspace);
    if (job.continues)
        require_same_conditions(earlier.environment, environment);
    else
        writer.start(experiment, environment);
    if (job.continues && experiment != earlier.experiment) {
        earlier.environment.command += '\n' + command_line;
        writer.replace_plan(experiment, earlier.environment);
    }
    writer.note_temporary_folders({workspace.path(), site.data.path(), site.wal.path()});

    Runner runner(experiment, earlier.runs, writer, site, progress);
    earlier = {};
    runner.run_all();
    runner.profile(std::move(profiles));
}

} // namespace bench
