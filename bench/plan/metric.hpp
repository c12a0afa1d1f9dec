// The figures of a run on which arms can be compared.
#pragma once

#include <string>
#include <vector>

namespace bench {

struct Metric {
    std::string name; // on the command line
    std::string key;  // in result files and as a CSV column
    std::string heading;
    std::string description;
    bool higher_is_better = false;
};

const std::vector<Metric>& all_metrics();
const Metric& find_metric(const std::string& name);
// A column of a waltune.stat_* view, such as "stat_flush.sleeps".
Metric counter_metric(const std::string& name);

} // namespace bench
