#include "plan/metric.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace bench {

const std::vector<Metric>& all_metrics() {
    static const std::vector<Metric> metrics = {
        {"tps", "tps", "tps", "Transactions a second", true},
        {"latency", "latency_ms", "mean ms", "Mean latency in ms"},
        {"commit", "commit_ms", "commit ms", "Mean time of the COMMIT in ms"},
        {"p50", "p50_ms", "p50 ms", "Median latency in ms"},
        {"p99", "p99_ms", "p99 ms", "99th percentile of latency in ms"},
        {"p99.9", "p999_ms", "p99.9 ms", "99.9th percentile of latency in ms"},
        {"max", "max_ms", "max ms", "Longest latency in ms"},
        {"cpu", "cpu_us", "CPU us", "Server CPU time a transaction in microseconds"},
        {"sleeps", "voluntary_switches", "sleeps",
         "Voluntary context switches of the server a transaction"},
        {"preemptions", "involuntary_switches", "preempts",
         "Involuntary context switches of the server a transaction"},
        {"wal_bytes", "wal_bytes", "WAL bytes", "WAL bytes a transaction"},
        {"wal_fsyncs", "wal_fsyncs", "fsyncs", "WAL fsyncs a transaction"},
        {"background_tps", "background_tps", "bg tps",
         "Transactions a second of the background load", true},
    };
    return metrics;
}

const Metric& find_metric(const std::string& name) {
    Strings names;
    for (const Metric& metric : all_metrics()) {
        if (metric.name == name || metric.key == name)
            return metric;
        names.push_back(metric.name);
    }
    fail("there is no metric \"{}\"\nUse one of: {}", name, join(names, ", "));
}

Metric counter_metric(const std::string& name) {
    return {name, name, "value", name + " a transaction"};
}

} // namespace bench
