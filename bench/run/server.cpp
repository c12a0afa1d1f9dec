#include "run/server.hpp"

#include "support/clock.hpp"
#include "support/error.hpp"

namespace bench {
namespace {

// Crash recovery under callgrind is slow.
constexpr double most_seconds_to_start = 3600;

std::string configuration(const Settings& settings) {
    std::string text = "\n";
    for (const auto& [name, value] : settings)
        text += fmt::format(
            "{} = '{}'\n", name,
            replace_all(replace_all(replace_all(value, "\\", "\\\\"), "'", "''"), "\n", "\\n"));
    return text;
}

bool accepts_connections(const std::string& data_folder) {
    constexpr size_t status_line = 7;
    const Strings lines = split(try_read_file(data_folder + "/postmaster.pid").value_or(""), '\n');
    return lines.size() > status_line &&
           (lines[status_line].starts_with("ready") || lines[status_line].starts_with("standby"));
}

// From the first sign of trouble, because what every other process then says is no news.
std::string account_of_death(const std::string& log) {
    constexpr size_t most_lines = 8;
    Strings lines;
    for (const std::string& line : split(log, '\n')) {
        const bool is_trouble =
            contains(line, "PANIC:") || contains(line, "FATAL:") || contains(line, "TRAP:") ||
            contains(line, "terminated by signal") || contains(line, "LOG:  invalid") ||
            contains(line, "LOG:  unrecognized") || contains(line, "outside the valid range");
        if ((is_trouble || !lines.empty()) && lines.size() < most_lines)
            lines.push_back(line);
    }
    return quote_tail(lines.empty() ? log : join(lines, "\n"), most_lines);
}

} // namespace

Server::Server(Workspace& workspace, Command postgres, const std::string& data_folder,
               Settings settings)
    : sockets_(workspace.path()) {
    give_tree(sockets_.path(), workspace.user());
    settings["unix_socket_directories"] = sockets_.path();
    settings["listen_addresses"] = "";
    settings["port"] = cluster_port;
    settings["restart_after_crash"] = "off";
    settings.emplace("log_line_prefix", "");
    settings.emplace("log_checkpoints", "off");
    settings.emplace("client_min_messages", "warning");
    const std::string file = data_folder + "/postgresql.conf";
    write_file(file, read_file(file) + configuration(settings));

    postgres.arguments.insert(postgres.arguments.end(), {"-D", data_folder});
    postgres.stop_signal = SIGQUIT;
    process_.emplace(postgres);
    const double start = monotonic_time();
    while (!accepts_connections(data_folder)) {
        if (!process_->running() || monotonic_time() > start + most_seconds_to_start)
            fail("the server did not start\n{}", account_of_death(log()));
        pause_for(0.002);
    }
    seconds_to_start_ = monotonic_time() - start;
}

Command Server::client_command(const std::string& program) const {
    return {.arguments = {program},
            .environment = {{"PGHOST", socket_folder()},
                            {"PGPORT", cluster_port},
                            {"PGUSER", cluster_role},
                            {"PGDATABASE", cluster_role},
                            {"PGCLIENTENCODING", "UTF8"}}};
}

void Server::require_alive(double patience) {
    const double deadline = monotonic_time() + patience;
    while (process_->running()) {
        if (monotonic_time() >= deadline)
            return;
        pause_for(0.01);
    }
    fail("the server died: it {}\n{}", process_->fate(), account_of_death(log()));
}

void Server::shut_down() {
    process_->send(SIGINT);
    if (!process_->wait())
        require_alive();
}

} // namespace bench
