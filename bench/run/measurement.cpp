#include "run/measurement.hpp"

#include <algorithm>

#include "plan/workload.hpp"
#include "run/figures.hpp"
#include "run/snapshot.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

namespace bench {
namespace {

constexpr double tick = 0.05;
constexpr double short_tick = 0.005;

class Measurement {
public:
    Measurement(Run& run, const Experiment& experiment, double rate, const Site& site,
                Cluster& cluster, const std::function<void()>& on_tick)
        : run_(run), experiment_(experiment), workload_(workload_of(experiment)), rate_(rate),
          workspace_(site.workspace), cluster_(cluster), on_tick_(on_tick),
          monitor_(cluster.primary()), scripts_(workspace_.path()) {}

    void perform();

private:
    void set_up();
    LoadPlan plan_load() const;
    void run_counted_warm_up();
    void start_background();
    void start(std::optional<Load>& load, const LoadPlan& plan);
    void finish(Load& load);
    void await_end(Load& load);

    void attend();
    void keep_going(double seconds, bool sample);
    void await_clients_down_to(int64_t count);

    Run& run_;
    const Experiment& experiment_;
    const Workload workload_;
    const double rate_;
    const Workspace& workspace_;
    Cluster& cluster_;
    const std::function<void()>& on_tick_;
    Monitor monitor_;
    TemporaryFolder scripts_;
    std::optional<Load> background_;
    std::optional<Load> load_;
};

void Measurement::perform() {
    run_.warnings = monitor_.check_settings(experiment_.settings_of(experiment_.arm(run_.arm)),
                                            cluster_.primary().log());
    set_up();

    start_background();
    run_counted_warm_up();

    // pgbench times a statement over its whole life, so then the warm-up needs its own.
    const bool warm_up_apart = workload_.times_commit && experiment_.warm_up > 0;
    if (warm_up_apart) {
        start(load_, plan_load());
        keep_going(experiment_.warm_up, false);
        finish(*load_);
    }
    await_clients_down_to(experiment_.background_clients);
    const std::optional<double> fsyncs_before = monitor_.wal_fsyncs();
    start(load_, plan_load());
    keep_going(warm_up_apart ? 0 : experiment_.warm_up, false);

    const Snapshot before = take_snapshot(cluster_, monitor_, *load_, background_);
    for (auto* load : {&load_, &background_})
        if (*load)
            (*load)->transactions().open_window(before.time, experiment_.seconds);
    keep_going(experiment_.seconds, true);
    const Snapshot after = take_snapshot(cluster_, monitor_, *load_, background_);
    for (auto* load : {&load_, &background_})
        if (*load)
            (*load)->transactions().close_window(after.time);

    // The background load goes last, so that the final transactions meet it like all others.
    finish(*load_);
    if (background_)
        finish(*background_);
    await_clients_down_to(0);
    record_transactions(run_, load_->transactions(), rate_);
    record_usage(run_, before, after);
    if (workload_.times_commit)
        run_.figures["commit_ms"] = load_->commit_ms();
    if (background_)
        run_.figures["background_tps"] =
            background_->transactions().in_window() / load_->transactions().window_seconds();
    if (fsyncs_before)
        run_.figures["wal_fsyncs"] = (*monitor_.wal_fsyncs() - *fsyncs_before) /
                                     static_cast<double>(load_->transactions().in_all());
    run_.waits = monitor_.wait_shares();
    add_warnings(run_, experiment_, rate_, load_->threads());
}

void Measurement::set_up() {
    write_file(scripts_.path() + "/script.sql", workload_.script);
    if (workload_.setup.empty() && experiment_.setup.empty())
        return;
    const std::string own_psql = experiment_.arm(run_.arm).path + "/bin/psql";
    for (const std::string& sql : {workload_.setup, experiment_.setup}) {
        if (sql.empty())
            continue;
        const std::string file = scripts_.path() + "/setup.sql";
        write_file(file, with_cell(sql, run_.cell));
        Command command = cluster_.primary().client_command(
            is_executable(own_psql) ? own_psql : parent_of(experiment_.pgbench) + "/psql");
        command.arguments.insert(command.arguments.end(),
                                 {"--no-psqlrc", "--quiet", "--output=/dev/null",
                                  "--set=ON_ERROR_STOP=1", "--file=" + file});
        Process psql(command);
        if (!psql.wait())
            fail("the set-up SQL failed\n{}",
                 quote_tail(replace_all(psql.output(), file + ':', "line "), 6));
    }
    Connection(cluster_.primary().socket_folder()).rows("CHECKPOINT");
}

LoadPlan Measurement::plan_load() const {
    Strings arguments = {"--protocol=" + experiment_.protocol,
                         fmt::format("--define=size={}", run_.cell.size),
                         fmt::format("--define=clients={}", run_.cell.clients)};
    if (workload_.pgbench_builtin.empty())
        arguments.insert(arguments.end(), {"--file=" + scripts_.path() + "/script.sql@1",
                                           fmt::format("--scale={}", experiment_.scale)});
    else
        arguments.push_back("--builtin=" + workload_.pgbench_builtin);
    if (rate_ > 0)
        arguments.push_back(fmt::format("--rate={}", rate_));
    if (workload_.times_commit)
        arguments.emplace_back("-r");
    return {arguments, run_.cell.clients, measured_clients};
}

void Measurement::run_counted_warm_up() {
    if (experiment_.warm_up_transactions == 0)
        return;
    LoadPlan plan = plan_load();
    plan.transactions = (experiment_.warm_up_transactions + plan.clients - 1) / plan.clients;
    load_.emplace(experiment_, plan, cluster_.primary(), workspace_);
    await_end(*load_);
}

void Measurement::start_background() {
    if (experiment_.background_clients > 0)
        start(background_, {{"--builtin=tpcb-like", "--protocol=prepared"},
                            experiment_.background_clients,
                            background_clients});
}

void Measurement::start(std::optional<Load>& load, const LoadPlan& plan) {
    const int64_t others = background_ ? experiment_.background_clients : 0;
    await_clients_down_to(others);
    load.emplace(experiment_, plan, cluster_.primary(), workspace_);
    // The monitor's query gets dearer with each client.
    const double pause = std::max(short_tick, 1e-4 * static_cast<double>(plan.clients));
    while (!load->can_be_stopped() || monitor_.clients() < plan.clients + others) {
        attend();
        pause_for(pause);
    }
}

void Measurement::finish(Load& load) {
    load.ask_to_stop();
    await_end(load);
}

void Measurement::await_end(Load& load) {
    while (load.attend()) {
        attend();
        pause_for(short_tick);
    }
}

void Measurement::attend() {
    on_tick_();
    cluster_.require_alive();
    if (background_)
        background_->attend();
    if (load_)
        load_->attend();
}

void Measurement::keep_going(double seconds, bool sample) {
    // Sampling costs the server in proportion to its clients.
    const double sample_interval = std::max(0.1, 5e-4 * static_cast<double>(run_.cell.clients));
    const double end = monotonic_time() + seconds;
    double next_sample = monotonic_time() + std::min(sample_interval, seconds) / 2;
    while (monotonic_time() < end) {
        pause_for(std::min(tick, end - monotonic_time()));
        attend();
        if (sample && monotonic_time() >= next_sample) {
            monitor_.sample_waits();
            next_sample += sample_interval;
        }
    }
}

void Measurement::await_clients_down_to(int64_t count) {
    // A script may have left a session behind, through dblink for one.
    const double deadline = monotonic_time() + 10;
    while (monitor_.clients() > count && monotonic_time() < deadline) {
        attend();
        pause_for(short_tick);
    }
}

} // namespace

void measure(Run& run, const Experiment& experiment, double rate, const Site& site,
             const std::function<void()>& on_tick) {
    Cluster cluster(experiment, experiment.arm(run.arm), site);
    try {
        Measurement(run, experiment, rate, site, cluster, on_tick).perform();
    } catch (const Error&) {
        // Clients notice a crash before the postmaster has exited, and know less about it.
        cluster.require_alive(1);
        throw;
    }
}

} // namespace bench
