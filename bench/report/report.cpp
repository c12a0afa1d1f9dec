#include "report/report.hpp"

#include <algorithm>

#include "plan/workload.hpp"
#include "report/data.hpp"
#include "report/svg.hpp"
#include "support/error.hpp"

namespace bench {
namespace {

bool has_figure(const Results& results, const std::string& key) {
    return std::any_of(results.runs.begin(), results.runs.end(),
                       [&](const Run& run) { return figure_of(run, key).has_value(); });
}

Metric metric_named(const std::string& name) {
    return name.starts_with("stat_") ? counter_metric(name) : find_metric(name);
}

std::vector<Metric> metrics_of(const Results& results, const ReportOptions& options) {
    Strings names = options.metrics;
    if (names.empty()) {
        names = results.experiment.more_metrics;
        names.insert(names.begin(), results.experiment.metric);
    }
    std::vector<Metric> metrics;
    for (const std::string& name : names)
        metrics.push_back(metric_named(name));
    return metrics;
}

Strings baselines_of(const Results& results, const ReportOptions& options) {
    const std::vector<Arm>& arms = results.experiment.arms;
    Strings names;
    for (const std::string& name : options.baselines)
        if (std::find(names.begin(), names.end(), name) == names.end())
            names.push_back(results.experiment.arm(name).name);
    if (names.size() == arms.size())
        fail("every arm is a baseline, so none is left to compare");
    return names.empty() ? Strings{arms.front().name} : names;
}

std::vector<ComparedResults> compare_all(const std::vector<Results>& all,
                                         const ReportOptions& options) {
    std::vector<ComparedResults> compared;
    for (const Results& results : all) {
        compared.push_back({&results, {}});
        // A suite's further metrics are columns here, so that a cell and an arm have one row.
        std::vector<Metric> metrics = metrics_of(results, options);
        metrics.resize(std::max<size_t>(options.metrics.size(), 1));
        for (const Metric& metric : metrics)
            for (Comparison& comparison :
                 compare(results.experiment, results.runs, metric, baselines_of(results, options)))
                if (comparison.pairs > 0)
                    compared.back().comparisons.push_back(std::move(comparison));
    }
    return compared;
}

Chapter chapter_of(const Results& results, const ReportOptions& options) {
    const Experiment& experiment = results.experiment;
    Strings names;
    for (const Arm& arm : experiment.arms)
        names.push_back(arm.name);
    Chapter chapter{experiment.title.empty() ? join(names, " vs. ") : experiment.title};
    const auto add = [&](Section section) {
        if (!section.paragraphs.empty() || !section.notes.empty() || !section.table.rows.empty() ||
            !section.plots.empty() || !section.verbatim.empty())
            chapter.sections.push_back(std::move(section));
    };
    add(method_section(results));
    const std::vector<Metric> metrics = metrics_of(results, options);
    for (const Metric& metric : metrics)
        if (has_figure(results, metric.key))
            add(verdict_section(results, metric, baselines_of(results, options)));
    if (options.baselines.empty() && !experiment.peers.empty())
        add(verdict_section(results, metrics.front(), experiment.peers));
    add(crossing_section(results));
    add(warning_section(results));
    if (options.details || options.format == "html") {
        for (Section& section : detail_sections(results)) {
            if (options.format != "html")
                section.plots.clear();
            add(std::move(section));
        }
    }
    return chapter;
}

Document document_of(const std::vector<Results>& all, const ReportOptions& options) {
    Document document;
    for (const Results& results : all)
        document.push_back(chapter_of(results, options));
    if (all.size() > 1)
        document.push_back({"Machine and method"});
    Section machine = machine_section(all.front());
    machine.heading = all.size() > 1 ? "" : "Machine and method";
    document.back().sections.push_back(machine);
    return document;
}

} // namespace

std::string render_report(const std::vector<Results>& all, const ReportOptions& options) {
    for (const std::string& name : options.metrics)
        if (std::none_of(all.begin(), all.end(), [&](const Results& results) {
                return has_figure(results, metric_named(name).key);
            }))
            fail("no run has the figure {}\n--details shows those that there are.", name);
    if (options.format == "csv")
        return to_csv(compare_all(all, options));
    if (options.format == "json")
        return to_json_report(compare_all(all, options));
    if (options.format == "html")
        return to_html(document_of(all, options));
    if (options.format == "markdown")
        return to_markdown(document_of(all, options));
    if (options.format == "mail")
        return to_mail(document_of(all, options));
    fail("there is no format \"{}\"\nUse mail, markdown, csv, json or html.", options.format);
}

std::map<std::string, std::string> render_plots(const std::vector<Results>& all,
                                                ReportOptions options) {
    options.format = "html";
    std::map<std::string, std::string> files;
    for (const Results& results : all) {
        const Experiment& experiment = results.experiment;
        const Chapter chapter = chapter_of(results, options);
        for (const Section& section : chapter.sections)
            for (const Plot& plot : section.plots)
                files[svg_file_name(results.name.empty() ? experiment.workload : results.name,
                                    plot)] =
                    to_svg(plot, {.title = chapter.title,
                                  .subject = section.heading,
                                  .caution = describe_simulation(experiment),
                                  .method = describe_load(experiment)});
    }
    return files;
}

Table table_by_cell(const Experiment& experiment) {
    Table table{.columns = {{"clients"}}};
    if (const std::string unit = workload_of(experiment).size_unit; !unit.empty())
        table.columns.push_back({unit});
    table.key_columns = table.columns.size();
    return table;
}

Strings cell_entries(const Experiment& experiment, const Cell& cell) {
    Strings entries = {std::to_string(cell.clients)};
    if (cell.size != 0)
        entries.push_back(size_label(experiment, cell.size));
    return entries;
}

} // namespace bench
