// pg_waltune_bench run

#include <memory>

#include "arms/installation.hpp"
#include "cli/commands.hpp"
#include "cli/jobs.hpp"
#include "cli/options.hpp"
#include "plan/data_files.hpp"
#include "plan/metric.hpp"
#include "plan/workload.hpp"
#include "results/json.hpp"
#include "results/store.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

namespace tools::bench {
namespace {

struct Request {
    Experiment experiment{.workload = "", .pairs = 0, .warm_up = -1};
    JobOptions job;
    Strings script_names;
    Strings metrics;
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

std::string read_sql(Experiment& experiment, const std::string& path) {
    std::string text = decode_text(read_file(path), path);
    if (trim(text).empty())
        fail("\"{}\" is empty", path);
    add_files_beside(experiment, text, path);
    return text;
}

void add_script(Request& request, std::string path) {
    int weight = 1;
    // As for pgbench, unless the file itself has such a name.
    if (const size_t at = path.rfind('@');
        at != std::string::npos && !exists(path) && exists(path.substr(0, at))) {
        store(weight, 0)(path.substr(at + 1));
        path.erase(at);
    }
    Experiment& experiment = request.experiment;
    (experiment.script.empty() ? experiment.script : experiment.more_scripts.emplace_back()) =
        read_sql(experiment, path);
    if (weight != 1 || !experiment.more_scripts.empty()) {
        experiment.weights.resize(experiment.more_scripts.size(), 1);
        experiment.weights.push_back(weight);
    }
    request.script_names.push_back(name_of(path));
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
        {"--arm-set", "ARM:NAME=VALUE", "A setting for one arm, and the steps after it",
         [&](Text text) { add_arm_setting(experiment, text); }, Takes::one_each_time},
        {"--waltune-defaults", "", "Leave the waltune.* switches that an arm does not name on",
         store(experiment.waltune_defaults), Takes::nothing},
        {"--workload", "NAME", "A built-in workload, listed below (message)",
         store(experiment.workload)},
        {"--script", "FILE[@WEIGHT]", "Your own pgbench script, which may use :size and :clients",
         [&](Text path) { add_script(request, path); }, Takes::one_each_time},
        {"-D,--define", "NAME=VALUE", "A variable for the scripts and the set-up",
         [&](Text text) {
             const auto [name, value] = split_assignment(text, "NAME=VALUE");
             experiment.variables[name] = value;
         },
         Takes::one_each_time},
        {"--once", "", "Time the script one time in each run, without a warm-up",
         store(experiment.once), Takes::nothing},
        {"--setup", "FILE", "SQL for psql to run before each run",
         [&](Text path) { experiment.setup = read_sql(experiment, path); }},
        {"--copy", "FILE", "A file for the server to read by its name alone",
         [&](Text path) {
             add_data_file(experiment, {name_of(path), path});
         },
         Takes::one_each_time},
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
        {"--disk-latency", "TIME", "Put the WAL on a simulated disk with this latency; needs root",
         store_latency(experiment.disk_latency)},
        {"--disk-holds", "WHAT", "wal, or all: the data too (wal; all with --cold)",
         store(experiment.disk_holds)},
        {"--cold", "", "Start each run with its data in no cache, and without a warm-up",
         store(experiment.cold), Takes::nothing},
        {"--sync-standby", "", "Give each server a synchronous standby",
         store(experiment.sync_standby), Takes::nothing},
        {"--prefill-wal", "SIZE", "Start with this much of recycled segments, such as 256MB",
         [&](Text text) { experiment.prefill_wal = parse_size(text); }},
        {"--initdb-option", "OPTION", "Such as --initdb-option=--wal-segsize=64",
         append(experiment.initdb_options), Takes::one_each_time},
        {"--metric", "LIST", "What to judge (tps; p99 with --rate; latency with --once)",
         append_list(request.metrics), Takes::one_each_time},
        {"--measure", "NAME=SQL", "Also compare the number that a session gets after the load",
         [&](Text text) {
             const auto [name, sql] = split_assignment(text, "NAME=SQL");
             experiment.measures.push_back({name, sql});
         },
         Takes::one_each_time},
        {"--transactions", "N", "Of each client: for counts and sizes, or before the crash",
         store(experiment.transactions, 1)},
        {"--counter", "PROGRAM", "Count with perf or callgrind (perf, if the CPU has counters)",
         store(experiment.counter)},
        {"--profile", "", "Add a run of each arm under perf, for flame graphs",
         store(experiment.profile), Takes::nothing},
        {"--warm-up-transactions", "N", "At least this many before the timed warm-up",
         store(experiment.warm_up_transactions, 0)},
        {"--budget", "TIME", "Measure for at most this long, adding pairs to unclear cells",
         [&](Text text) { experiment.budget = parse_duration(text, false); }},
        {"--title", "TEXT", "The report's heading", store(experiment.title)},
    };
}

// For "--resume --out DIR" without the rest of the first command.
Experiment stored_experiment(const Request& request) {
    Experiment given = request.experiment;
    Experiment experiment = load_experiment(request.job.out, TornLine::ignore).experiment;
    if (given.pairs > 0)
        experiment.pairs = std::exchange(given.pairs, 0);
    experiment.profile = std::exchange(given.profile, false) || experiment.profile;
    Strings others = differences(given, Request().experiment);
    if (!request.metrics.empty())
        others.emplace_back("metric");
    if (request.job.control)
        others.emplace_back("control");
    if (!others.empty())
        fail("--resume can add --pairs and --profile, but cannot change: {}\nLeave that out, or "
             "start again with a new --out.",
             join(others, ", "));
    return experiment;
}

void choose_workload(Experiment& experiment, const Strings& script_names) {
    experiment.recovery = experiment.workload == recovery_workload;
    experiment.once = experiment.once || experiment.recovery;
    if (!script_names.empty() && !experiment.workload.empty() && !experiment.recovery)
        fail("--script and --workload exclude each other, unless the workload is recovery");
    if (!script_names.empty())
        experiment.workload = join(script_names, " and ");
    if (experiment.workload.empty())
        experiment.workload = Experiment().workload;
}

void choose_metrics(Experiment& experiment, Strings names) {
    if (names.empty())
        names = {experiment.once ? "latency" : experiment.has_fixed_rate() ? "p99" : "tps"};
    for (std::string& name : names)
        name = metric_of(experiment, name).name;
    experiment.metric = names.front();
    experiment.more_metrics.assign(names.begin() + 1, names.end());
}

Experiment experiment_of(const Request& request) {
    if (request.job.resume && request.experiment.arms.empty())
        return stored_experiment(request);
    Experiment experiment = request.experiment;
    pass_settings_on(experiment.arms);
    if (experiment.warm_up < 0)
        experiment.warm_up = experiment.cold ? 0 : Experiment().warm_up;
    choose_workload(experiment, request.script_names);
    choose_metrics(experiment, request.metrics);
    // Counts and memory hardly vary.
    constexpr int counted_pairs = 3;
    if (experiment.pairs == 0)
        experiment.pairs = experiment.is_timed() ? Experiment().pairs : counted_pairs;
    return experiment;
}

std::string footer() {
    std::string text = "Without other options: 10 pairs of 5 s after 1 s of warm-up, or 3 pairs of "
                       "instructions or memory.\n\nWorkloads:\n";
    for (const Workload& workload : builtin_workloads())
        text += fmt::format(
            "  {:<15} {}{}\n", workload.name, workload.description,
            workload.size_unit.empty()
                ? ""
                : fmt::format("; size: {} ({})", workload.size_unit, workload.default_size));
    text += "\nMetrics:\n";
    for (const Metric& metric : all_metrics())
        text += fmt::format("  {:<15} {}\n", metric.name, metric.description);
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

} // namespace tools::bench
