#include "report/gnuplot.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/error.hpp"
#include "support/process.hpp"

namespace bench {
namespace {

std::string ratio_axes(const Plot& plot) {
    // An interval from two or three pairs can be so wide that it would flatten all else.
    constexpr double reach = 1.6, air = 1.04;
    double low = 1 / air;
    double high = air;
    for (const Series& series : plot.series) {
        for (const Point& point : series.points) {
            low = std::min(low,
                           std::isnan(point.low) ? point.y : std::max(point.low, point.y / reach));
            high = std::max(high, std::isnan(point.high) ? point.y
                                                         : std::min(point.high, point.y * reach));
        }
    }
    Strings tics;
    for (size_t i = 0; i < plot.categories.size(); i++)
        tics.push_back(fmt::format("'{}' {}", plot.categories[i], i));
    return fmt::format(
        "set xrange [-0.5:{}]\nset yrange [{}:{}]\nset xtics ({})\nset errorbars 1.2\n"
        "set arrow from graph 0, first 1 to graph 1, first 1 nohead lc '#555555' dt 2\n",
        static_cast<double>(tics.size()) - 0.5, low - (high - low) / 20, high + (high - low) / 20,
        join(tics, ", "));
}

std::string script_for(const Plot& plot, const std::string& id_prefix) {
    const bool ratios = plot.kind == Plot::Kind::ratios;
    std::string script = fmt::format(
        "set terminal svg size 520,300 dynamic noenhanced font 'sans-serif,13' name '{}'\n"
        "unset key\nset border 3 lc '#555555'\nset tics nomirror out\nset grid ytics lt 1 lc "
        "'#e4e4e4'\n"
        "set xlabel '{}'\nset ylabel '{}'\n",
        id_prefix, plot.x_label, plot.y_label);
    script += ratios ? ratio_axes(plot)
                     : "set yrange [0:*]\nset xrange [0:*]\nset offsets 0, 0, graph 0.05, 0\n";

    Strings clauses;
    const auto count = static_cast<double>(plot.series.size());
    for (size_t i = 0; i < plot.series.size(); i++) {
        const Series& series = plot.series[i];
        const double sideways =
            ratios ? (static_cast<double>(i) - (count - 1) / 2) * 0.45 / std::max(count, 4.0) : 0;
        script += fmt::format("$series{} << END\n", i);
        for (const Point& point : series.points)
            script += fmt::format("{} {} {} {}\n", point.x + sideways, point.y,
                                  std::isnan(point.low) ? point.y : point.low,
                                  std::isnan(point.high) ? point.y : point.high);
        script += "END\n";
        clauses.push_back(
            fmt::format("$series{} using {} lw 1.6 lc '{}'", i,
                        ratios ? "1:2:3:4 with yerrorbars pt 7 ps 0.7" : "1:2 with lines",
                        colour_code(series.colour)));
    }
    return script + "plot " + join(clauses, ", ") + '\n';
}

} // namespace

std::string colour_code(size_t colour) {
    // Okabe and Ito's palette, which colour-blind readers can tell apart.
    constexpr std::array<const char*, 8> palette = {"#555555", "#0072b2", "#d55e00", "#009e73",
                                                    "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
    return palette[colour % palette.size()];
}

std::string draw(const Plot& plot, const std::string& id_prefix) {
    const char* parent = std::getenv("TMPDIR");
    const TemporaryFolder folder(parent != nullptr && is_folder(parent) ? parent : "/tmp");
    write_file(folder.path() + "/plot", "set output 'plot.svg'\n" + script_for(plot, id_prefix));
    try {
        run_command(
            {.arguments = {"gnuplot", "--default-settings", "plot"}, .folder = folder.path()});
    } catch (const Error& error) {
        fail("{}\nThe HTML page needs gnuplot (on Debian, gnuplot-nox). The other formats do not.",
             error.what());
    }
    std::string svg = read_file(folder.path() + "/plot.svg");
    svg.erase(0, svg.find("<svg"));
    for (const char* reference : {"id='", "id=\"", "href='#"})
        for (const char* name : {"gpPt", "gnuplot_"})
            svg = replace_all(svg, fmt::format("{}{}", reference, name),
                              fmt::format("{}{}{}", reference, id_prefix, name));
    // Browsers would show gnuplot's names for things as tooltips.
    for (size_t at = svg.find("<title>"); at != std::string::npos; at = svg.find("<title>", at))
        svg.erase(at, svg.find('>', svg.find("</title", at)) + 1 - at);
    return svg;
}

} // namespace bench
