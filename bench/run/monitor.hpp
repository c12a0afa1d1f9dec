// What the server says about itself during a run.
#pragma once

#include "results/results.hpp"
#include "run/server.hpp"

namespace bench {

constexpr const char* measured_clients = "measured";
constexpr const char* background_clients = "background";

class Monitor {
public:
    explicit Monitor(const Server& server);

    int backend_pid() const { return connection_.backend_pid(); }
    // Throws for a setting that was ignored, and returns warnings.
    Strings check_settings(const Settings& settings, const std::string& server_log);

    // Backends of other clients than this one.
    int64_t clients();
    double wal_position();
    // Backends report it late, so it is exact only when they have gone.
    std::optional<double> wal_fsyncs();
    // Each numeric column of the waltune.stat_* views.
    Figures counters();

    void sample_waits();
    Figures wait_shares() const;

private:
    Connection connection_;
    std::string counters_query_;
    Figures wait_samples_;
};

} // namespace bench
