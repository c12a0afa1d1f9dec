#include "results/json.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/files.hpp"

namespace bench {

// A field that a later release adds must be read with a default, or the version must rise.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Arm, name, path, settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cell, clients, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Experiment, title, arms, settings, workload, script, setup,
                                   protocol, clients, sizes, scale, rate, rate_share,
                                   background_clients, pairs, seconds, warm_up,
                                   warm_up_transactions, budget, seed, fsync_delay, sync_standby,
                                   prefill_wal, initdb_options, data_dir, wal_dir, server_cpus,
                                   client_cpus, threads, pgbench, user, metric, more_metrics,
                                   margin, peers, crossing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Build, version, origin, configure, cflags, fingerprint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Environment, tool, command, date, cpu, cpus, memory, system,
                                   data_file_system, wal_file_system, pgbench, builds, warnings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, cell, arm, round, started, elapsed, failure, figures, waits,
                                   counters, timeline_step, timeline, warnings)

namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;

std::string dump(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json document_of(const std::string& kind) {
    return {{"format", "pg_waltune_bench " + kind}, {"version", format_version}};
}

Json parse_document(const std::string& text, const std::string& kind) {
    Json json = Json::parse(text);
    if (json.at("format") != "pg_waltune_bench " + kind)
        fail("it is no {} of pg_waltune_bench", kind);
    if (json.at("version") != format_version)
        fail("it has format version {}, and this release reads version {}",
             dump(json.at("version"), -1), format_version);
    return json;
}

template <typename Function> auto with_plain_errors(Function parse) {
    try {
        return parse();
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw Error(printable(message.substr(message.find("] ") + 2, 200)));
    }
}

std::string checksummed(std::string_view run) {
    return fmt::format(R"({{"crc32":"{:08x}","run":{}}})", crc32(run), run);
}

Json comparison_to_json(const Comparison& comparison) {
    return {{"clients", comparison.cell.clients},
            {"size", comparison.cell.size},
            {"arm", comparison.arm},
            {"baseline", comparison.baseline},
            {"metric", comparison.metric},
            {"pairs", comparison.pairs},
            {"value", comparison.value},
            {"baseline_value", comparison.baseline_value},
            {"ratio", comparison.interval.ratio},
            {"ci_low", comparison.interval.low},
            {"ci_high", comparison.interval.high},
            {"verdict", name_of(comparison.verdict)}};
}

} // namespace

std::string plan_to_json(const Experiment& experiment, const Environment& environment) {
    Json json = document_of("plan");
    json["experiment"] = experiment;
    json["environment"] = environment;
    return dump(json, 2) + '\n';
}

Results plan_from_json(const std::string& text) {
    return with_plain_errors([&] {
        const Json json = parse_document(text, "plan");
        return Results{"",
                       json.at("experiment").get<Experiment>(),
                       json.at("environment").get<Environment>(),
                       {}};
    });
}

std::string run_to_json(const Run& run) { return checksummed(dump(run, -1)); }

Run run_from_json(const std::string& line) {
    const size_t frame = checksummed("").size();
    const std::string run = line.size() > frame ? line.substr(frame - 1, line.size() - frame) : "";
    if (checksummed(run) != line)
        fail("its checksum is missing or wrong");
    return with_plain_errors([&] { return Json::parse(run).get<Run>(); });
}

std::string suite_to_json(const Strings& experiment_names) {
    Json json = document_of("suite");
    json["experiments"] = experiment_names;
    return dump(json, 2) + '\n';
}

Strings suite_from_json(const std::string& text) {
    return with_plain_errors(
        [&] { return parse_document(text, "suite").at("experiments").get<Strings>(); });
}

Strings differences(const Experiment& one, const Experiment& other) {
    const Json ones = one;
    const Json others = other;
    Strings names;
    for (const auto& field : ones.items())
        if (dump(field.value(), -1) != dump(others.at(field.key()), -1))
            names.push_back(field.key());
    return names;
}

std::string report_to_json(const std::vector<ComparedResults>& experiments) {
    Json json = document_of("report");
    json["experiments"] = Json::array();
    for (const auto& [results, comparisons] : experiments) {
        Json entry = {{"name", results->name},
                      {"experiment", results->experiment},
                      {"environment", results->environment},
                      {"runs", results->runs},
                      {"comparisons", Json::array()}};
        for (const Comparison& comparison : comparisons)
            entry["comparisons"].push_back(comparison_to_json(comparison));
        json["experiments"].push_back(std::move(entry));
    }
    return dump(json, 2) + '\n';
}

} // namespace bench
