// pg_waltune_bench report

#include <memory>

#include "cli/commands.hpp"
#include "cli/jobs.hpp"
#include "cli/options.hpp"
#include "report/report.hpp"
#include "results/store.hpp"
#include "support/error.hpp"

namespace bench {
namespace {

struct Request {
    std::string folder;
    std::string plots;
    ReportOptions report;
};

void require_finished_run(const std::vector<Results>& all, const std::string& folder) {
    std::string failure;
    for (const Results& results : all) {
        for (const Run& run : results.runs) {
            if (run.failure.empty())
                return;
            failure = "\nThe last one failed: " + run.failure;
        }
    }
    fail("\"{}\" holds no finished run{}", folder, failure);
}

void print_report(const Request& request) {
    const std::vector<Results> all = load_results(request.folder);
    require_finished_run(all, request.folder);
    const std::string report = render_report(all, request.report);
    if (!request.plots.empty()) {
        const auto files = render_plots(all, request.report);
        make_folders(request.plots);
        for (const auto& [name, svg] : files)
            write_file(request.plots + '/' + name, svg);
    }
    print(report);
}

} // namespace

Subcommand report_subcommand() {
    const auto request = std::make_shared<Request>();
    ReportOptions& report = request->report;
    return {"report",
            "Print the results in a folder",
            {{"results", "DIR", "The --out of a run or a suite", store(request->folder), Takes::one,
              true},
             {"--format", "FORMAT", "mail (the default), markdown, csv, json or html",
              store(report.format)},
             {"--metric", "NAME",
              "Judge this figure, or a counter such as stat_flush.sleeps; more may follow",
              append(report.metrics), Takes::one_each_time},
             {"--baseline", "ARM", "Compare with this arm; if repeated, with the best in each cell",
              append(report.baselines), Takes::one_each_time},
             {"--details", "", "Add latencies, costs, wait events and counters",
              store(report.details), Takes::nothing},
             {"--plots", "FOLDER", "Also write each plot there, as an SVG file",
              store(request->plots)}},
            [request] { print_report(*request); }};
}

} // namespace bench
