#include "run/monitor.hpp"

#include "support/error.hpp"

namespace bench {
namespace {

// Rows are told apart by their text columns, such as a path, and otherwise added up.
// "lock" and "ready" are numbers but no counters.
constexpr const char* make_counters_query = R"sql(
SELECT string_agg(format($$
    SELECT concat_ws('.', %L, label, key), sum(value::numeric)
    FROM waltune.%I AS entry, jsonb_each(to_jsonb(entry)),
        LATERAL (SELECT string_agg(value #>> '{}', '.') FROM jsonb_each(to_jsonb(entry))
                 WHERE jsonb_typeof(value) = 'string' AND key <> 'stats_reset') AS texts (label)
    WHERE jsonb_typeof(value) = 'number' AND key NOT IN ('lock', 'ready')
    GROUP BY 1$$, viewname, viewname), ' UNION ALL ')
FROM pg_views
WHERE schemaname = 'waltune' AND viewname ~ '^stat_' AND viewname !~ 'histogram')sql";

Figures to_figures(const std::vector<Strings>& rows) {
    Figures figures;
    for (const Strings& row : rows)
        figures[row.at(0)] = std::strtod(row.at(1).c_str(), nullptr);
    return figures;
}

} // namespace

Monitor::Monitor(const Server& server) : connection_(server.socket_folder()) {
    if (connection_.number("SELECT count(*) FROM pg_available_extensions WHERE name = 'pg_waltune' "
                           "AND current_setting('shared_preload_libraries') ~ name") == 0)
        return;
    // On a connection that ends, so that its WAL is counted before the run.
    Connection(server.socket_folder()).rows("CREATE EXTENSION IF NOT EXISTS pg_waltune");
    counters_query_ = connection_.rows(make_counters_query).at(0).at(0);
    counters(); // The first time is slow.
}

Strings Monitor::check_settings(const Settings& settings, const std::string& server_log) {
    Strings warnings;
    for (const std::string& line : split(server_log, '\n'))
        if (contains(line, "WARNING:"))
            warnings.push_back("The server logged " +
                               printable(line.substr(line.find("WARNING:"))));

    // The server takes any name with a dot, and only warns of a value that it cannot honour.
    for (const auto& [name, value] : settings) {
        if (!contains(name, "."))
            continue;
        const auto rows = connection_.rows(
            fmt::format("SELECT source FROM pg_settings WHERE lower(name) = '{}'", name));
        if (rows.empty() && !name.starts_with("waltune."))
            warnings.push_back(fmt::format("No loaded library knows the setting {}.", name));
        else if (rows.empty())
            fail("the server does not know the setting {}\nCheck its spelling, and that "
                 "shared_preload_libraries has pg_waltune.",
                 name);
        else if (rows[0][0] == "default" || contains(join(warnings, "\n"), name))
            fail("the setting {}={} is not in force\n{}", name, value,
                 quote_tail(server_log.substr(0, server_log.find("LOG:  starting")), 6));
    }
    return warnings;
}

int64_t Monitor::clients() {
    return static_cast<int64_t>(
        connection_.number("SELECT count(*) FROM pg_stat_get_activity(NULL) WHERE backend_type = "
                           "'client backend' AND pid <> pg_backend_pid()"));
}

double Monitor::wal_position() {
    return connection_.number("SELECT pg_current_wal_insert_lsn() - '0/0'");
}

std::optional<double> Monitor::wal_fsyncs() {
    if (connection_.server_version() >= 180000)
        return connection_.number("SELECT sum(fsyncs) FROM pg_stat_io WHERE object = 'wal'");
    if (connection_.server_version() >= 150000)
        return connection_.number("SELECT wal_sync FROM pg_stat_wal");
    return {};
}

Figures Monitor::counters() {
    return counters_query_.empty() ? Figures() : to_figures(connection_.rows(counters_query_));
}

void Monitor::sample_waits() {
    const std::string query =
        fmt::format("SELECT coalesce(wait_event_type || ':' || wait_event, 'none'), count(*) FROM "
                    "pg_stat_get_activity(NULL) WHERE application_name = '{}' GROUP BY 1",
                    measured_clients);
    for (const auto& [event, samples] : to_figures(connection_.rows(query)))
        wait_samples_[event] += samples;
}

Figures Monitor::wait_shares() const {
    double total = 0;
    for (const auto& [event, samples] : wait_samples_)
        total += samples;
    Figures shares = wait_samples_;
    for (auto& [event, samples] : shares)
        samples /= total;
    return shares;
}

} // namespace bench
