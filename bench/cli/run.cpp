// pg_waltune_bench run

#include <memory>

#include "arms/installation.hpp"
#include "cli/commands.hpp"
#include "cli/jobs.hpp"
#include "cli/options.hpp"
#include "plan/metric.hpp"
#include "plan/workload.hpp"
#include "results/store.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

namespace bench {
namespace {

struct Request {
    Experiment experiment{.workload = "", .metric = ""};
    JobOptions job;
    std::string script_name;
};

void add_arm(Experiment& experiment, const std::string& text) {
    // Either side may hold an equals sign, so the path is the first remainder that exists.
    size_t equals = text.find('=');
    if (equals == std::string::npos)
        fail(
            "\"{}\" names no installation\nWrite NAME=INSTALLATION, such as base=/usr/local/pgsql.",
            text);
    const auto path_after = [&](size_t at) { return expand_home(text.substr(at + 1)); };
    for (size_t at = equals; at != std::string::npos && !exists(path_after(equals));
         at = text.find('=', at + 1))
        if (exists(path_after(at)))
            equals = at;
    experiment.arms.push_back({text.substr(0, equals), path_after(equals)});
}

void add_arm_setting(Experiment& experiment, const std::string& text) {
    Arm* chosen = nullptr;
    for (Arm& arm : experiment.arms)
        if (text.starts_with(arm.name + ':') &&
            (chosen == nullptr || arm.name.size() > chosen->name.size()))
            chosen = &arm;
    if (chosen == nullptr)
        fail("\"{}\" does not begin with the name of an arm\nWrite ARM:NAME=VALUE.", text);
    add_setting(chosen->settings, text.substr(chosen->name.size() + 1));
}

std::string read_sql(const std::string& path) {
    std::string text = decode_text(read_file(path), path);
    if (trim(text).empty())
        fail("\"{}\" is empty", path);
    return text;
}

void set_rate(Experiment& experiment, const std::string& text) {
    const bool is_share = text.ends_with('%');
    const double number = parse_number(is_share ? text.substr(0, text.size() - 1) : text);
    if (number <= 0)
        fail("the rate must be above 0");
    (is_share ? experiment.rate_share : experiment.rate) = is_share ? number / 100 : number;
}

std::vector<Option> experiment_options(Request& request) {
    Experiment& experiment = request.experiment;
    using Text = const std::string&;
    return {
        {"--arms", "DIR", "All the arms that one build command made, in their order",
         [&](Text folder) { experiment.arms = arms_in(folder); }},
        {"--arm", "NAME=INSTALLATION", "An arm; the first is the baseline",
         [&](Text text) { add_arm(experiment, text); }, Takes::one_each_time},
        {"--arm-set", "ARM:NAME=VALUE", "A setting for one arm",
         [&](Text text) { add_arm_setting(experiment, text); }, Takes::one_each_time},
        {"--workload", "NAME", "A built-in workload, listed below (message)",
         store(experiment.workload)},
        {"--script", "FILE", "Your own pgbench script, which may use :size and :clients",
         [&](Text path) {
             experiment.script = read_sql(path);
             request.script_name = name_of(path);
         }},
        {"--setup", "FILE", "SQL for psql to run before each run",
         [&](Text path) { experiment.setup = read_sql(path); }},
        {"--protocol", "MODE", "simple, extended or prepared", store(experiment.protocol)},
        {"--clients", "LIST", "Numbers of clients, such as 1,16,256 (1)",
         store(experiment.clients)},
        {"--sizes", "LIST", "Sizes in the workload's unit, such as 16,4k", store(experiment.sizes)},
        {"--scale", "N", "Scale of pgbench's tables (10)", store(experiment.scale, 1)},
        {"--rate", "TPS", "A fixed rate, or a share of the baseline's capacity such as 50%",
         [&](Text text) { set_rate(experiment, text); }},
        {"--background-clients", "N", "TPC-B clients beside the measured ones",
         store(experiment.background_clients, 0)},
        {"--fsync-delay", "TIME", "Simulate slow storage: add this to each fsync, such as 2ms",
         [&](Text text) { experiment.fsync_delay = parse_duration(text, false); }},
        {"--sync-standby", "", "Give each server a synchronous standby",
         store(experiment.sync_standby), Takes::nothing},
        {"--prefill-wal", "SIZE", "Start with this much of recycled segments, such as 256MB",
         [&](Text text) { experiment.prefill_wal = parse_size(text); }},
        {"--initdb-option", "OPTION", "Such as --initdb-option=--wal-segsize=64",
         append(experiment.initdb_options), Takes::one_each_time},
        {"--metric", "NAME", "What to judge (tps; p99 with --rate); more may follow",
         [&](Text name) {
             (experiment.metric.empty() ? experiment.metric
                                        : experiment.more_metrics.emplace_back()) =
                 find_metric(name).name;
         },
         Takes::one_each_time},
        {"--warm-up-transactions", "N", "At least this many before the timed warm-up",
         store(experiment.warm_up_transactions, 0)},
        {"--budget", "TIME", "Measure for at most this long, adding pairs to unclear cells",
         [&](Text text) { experiment.budget = parse_duration(text, false); }},
        {"--title", "TEXT", "The report's heading", store(experiment.title)},
    };
}

Experiment experiment_of(const Request& request) {
    Experiment experiment = request.experiment;
    if (request.job.resume && experiment == Request().experiment)
        return load_experiment(request.job.out, TornLine::ignore).experiment;
    if (!experiment.script.empty() && !experiment.workload.empty())
        fail("--script and --workload exclude each other");
    if (!experiment.script.empty())
        experiment.workload = request.script_name;
    if (experiment.workload.empty())
        experiment.workload = Experiment().workload;
    if (experiment.metric.empty())
        experiment.metric = experiment.has_fixed_rate() ? "p99" : "tps";
    return experiment;
}

std::string footer() {
    std::string text =
        "Without other options: 10 pairs of 5 s after 1 s of warm-up.\n\nWorkloads:\n";
    for (const Workload& workload : builtin_workloads())
        text += fmt::format(
            "  {:<15}{}{}\n", workload.name, workload.description,
            workload.size_unit.empty()
                ? ""
                : fmt::format("; size: {} ({})", workload.size_unit, workload.default_size));
    text += "\nMetrics:\n";
    for (const Metric& metric : all_metrics())
        text += fmt::format("  {:<15}{}\n", metric.name, metric.description);
    return text;
}

} // namespace

Subcommand run_subcommand(const std::string& command_line) {
    const auto request = std::make_shared<Request>();
    std::vector<Option> options = experiment_options(*request);
    for (const auto& more : {measuring_options(request->experiment), job_options(request->job)})
        options.insert(options.end(), more.begin(), more.end());
    const auto action = [request, command_line] {
        const Job job = make_job(experiment_of(*request), request->job, request->job.out);
        if (request->job.dry_run)
            print_plan({job});
        else
            carry_out_all({job}, request->job, command_line);
    };
    return {"run", "Compare installations or settings on fresh clusters", options, action,
            footer()};
}

} // namespace bench
