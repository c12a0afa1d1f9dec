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
    ReportOptions report;
};

void print_report(const Request& request) {
    const std::vector<Results> all = load_results(request.folder);
    std::string failure;
    for (const Results& results : all) {
        for (const Run& run : results.runs) {
            if (run.failure.empty()) {
                print(render_report(all, request.report));
                return;
            }
            failure = "\nThe last one failed: " + run.failure;
        }
    }
    fail("\"{}\" holds no finished run{}", request.folder, failure);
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
              store(report.details), Takes::nothing}},
            [request] { print_report(*request); }};
}

} // namespace bench
