// From results to a report in any format.
#pragma once

#include "report/document.hpp"
#include "stats/comparison.hpp"

namespace bench {

struct ReportOptions {
    std::string format = "mail";
    Strings metrics{};   // empty: each experiment's own
    Strings baselines{}; // empty: its first arm. Of several, the best in each cell counts.
    bool details = false;
};

std::string render_report(const std::vector<Results>& all, const ReportOptions& options);

// The plots of the HTML page as SVG files, by file name.
std::map<std::string, std::string> render_plots(const std::vector<Results>& all,
                                                ReportOptions options);

// The parts of a report.
std::string describe_load(const Experiment& experiment);
// Empty if the storage is real.
std::string describe_simulation(const Experiment& experiment);
Section verdict_section(const Results& results, const Metric& metric, const Strings& baselines);
Section crossing_section(const Results& results);
Section warning_section(const Results& results);
Section method_section(const Results& results);
Section machine_section(const Results& results);
std::vector<Section> detail_sections(const Results& results);

// A table that begins with the columns that name a cell, and a row's entries for them.
Table table_by_cell(const Experiment& experiment);
Strings cell_entries(const Experiment& experiment, const Cell& cell);

} // namespace bench
