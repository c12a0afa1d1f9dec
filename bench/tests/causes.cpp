// From what callgrind, perf and the wait sampler saw to what a report says of it.

#include <gtest/gtest.h>

#include "report/flame.hpp"
#include "report/report.hpp"
#include "run/figures.hpp"
#include "run/traces.hpp"
#include "tests/fixtures.hpp"

namespace bench {
namespace {

TEST(Callgrind, AFunctionHasOnlyItsOwnInstructions) {
    Figures functions = {{"caller", 1}};
    add_callgrind_dump(functions, "events: Ir\nob=/pg/bin/postgres\nfn=caller\n0 10\ncfn=callee\n"
                                  "calls=2 0 \n0 500\n0 5\n\nfn=caller.part.0\n0 4\n"
                                  "ob=/lib/libz.so.1\nfn=0x0000000004c62d08\n0 7\n"
                                  "fn=memcpy@@GLIBC_2.14\n0 3\n\ntotals: 29\n");
    EXPECT_EQ(functions, (Figures{{"caller", 20}, {"[libz.so.1]", 7}, {"memcpy", 3}}));
}

TEST(Callgrind, HalfADumpIsNoCount) {
    Figures functions;
    EXPECT_TRUE(
        contains(error_of([&] { add_callgrind_dump(functions, "fn=f\n0 10\n"); }), "cut short"));
}

TEST(Perf, StacksAreFoldedFromTheChildsStart) {
    const std::string sample = "   2000 \n\t 11 [unknown] (/lib/libz.so.1)\n"
                               "\t 22 XLogInsert.cold (/my (old) pg/postgres)\n"
                               "\t 33 postmaster_child_launch (/pg/postgres)\n"
                               "\t 44 ServerLoop (/pg/postgres)\n\n";
    EXPECT_EQ(fold_perf_script("Warning:\n" + sample + sample + "  7  55 f (/pg/postgres)\n"),
              (Figures{{"XLogInsert;[libz.so.1]", 4000}, {"f", 7}}));
}

TEST(Perf, CountsOfTwoKindsOfCoreAddUp) {
    const PerfCount total = read_perf_stat("# started\n\n700,,cpu_core/instructions:u/,70,70.00,,\n"
                                           "300,,cpu_atom/instructions:u/,30,30.00,,\n");
    EXPECT_EQ(total.count, 1000);
    EXPECT_EQ(total.percent_of_time, 100);
    EXPECT_EQ(read_perf_stat("<not supported>,,instructions:u,0,100.00,,\n").count, 0);
}

TEST(Waits, NoBackendWaitsLongerThanItSlept) {
    const Figures samples = {{"Client:ClientRead", 60}, {"IO:WalWrite", 10}, {"none", 30}};
    bench::Run run;
    record_waits(run, samples, 0.1);
    EXPECT_NEAR(run.waits["Client:ClientRead"], 0.1, 1e-9);
    EXPECT_NEAR(run.waits["IO:WalWrite"], 0.1, 1e-9);
    EXPECT_NEAR(run.waits["none"], 0.8, 1e-9);
    EXPECT_EQ(run.figures["wait_samples"], 100);
    record_waits(run, samples, 0.7);
    EXPECT_NEAR(run.waits["Client:ClientRead"], 0.6, 1e-9);
}

TEST(Flame, FramesAreAsWideAsTheirTimeAndNamesAreText) {
    const std::string svg = flame_graph({{"a;<b>", 3}, {"a", 1}}, "x & y");
    EXPECT_TRUE(
        contains(svg, R"(&lt;b&gt;: 3.00 us, 75.0%</title><rect x="0.0" y="26" width="787.0")"))
        << svg;
    EXPECT_TRUE(contains(svg, "x &amp; y"));
}

TEST(Flame, ADifferenceShowsWhatHasGone) {
    const std::string svg = flame_graph_of_difference({{"new", 1}}, {{"old", 1}}, "");
    EXPECT_TRUE(contains(
        svg,
        R"(new: from 0 to 1.00 us</title><rect x="0.0" y="26" width="524.5" height="15" fill="#eb5555")"))
        << svg;
    EXPECT_TRUE(contains(
        svg,
        R"(old: from 1.00 to 0 us</title><rect x="525.0" y="26" width="524.5" height="15" fill="#55a0eb")"));
}

// The first patch adds 50 instructions to f, and the second 30 to g. h is only noisy.
Results counted_series() {
    Results results{"", made_up_experiment({"base", "step1", "step2", "control"}, {1}), {}, {}};
    results.experiment.metric = "instructions";
    results.experiment.pairs = 3;
    results.experiment.margin = 0.002;
    const Strings origins = {"c", "c + one", "c + one + two", "c"};
    for (size_t arm = 0; arm < origins.size(); arm++) {
        const std::string& name = results.experiment.arms[arm].name;
        results.environment.builds[name].origin = origins[arm];
        for (int round = 0; round < 3; round++) {
            bench::Run run{.cell = results.experiment.cells()[0], .arm = name, .round = round};
            run.functions = {{"f", contains(origins[arm], "one") ? 9050 : 9000},
                             {"g", contains(origins[arm], "two") ? 30 : 0},
                             {"h", 1000 + 3 * round + static_cast<int>(arm)}};
            run.figures["instructions"] = sum_of(run.functions);
            results.runs.push_back(run);
        }
    }
    return results;
}

TEST(Series, EachPatchHasItsOwnRatioAndCause) {
    Strings words = split(replace_all(render_report({counted_series()}, {}), "\n", " "), ' ');
    std::erase(words, "");
    const std::string mail = join(words, " ");
    for (const char* part :
         {"Arm step2: step1 + two", "step2 10085 1.0082", "against the step before",
          "step2 10085 1.0031", "Arm control is compared with base",
          "step1 base f 9000 +50.0 step2 step1 g 0 +30.0 control base (none)",
          "do not see waits or cache misses"})
        EXPECT_TRUE(contains(mail, part)) << part << '\n' << mail;
}

TEST(Series, StepsCanBeJudgedAlone) {
    const std::string csv = render_report({counted_series()}, {.format = "csv", .stepwise = true});
    EXPECT_TRUE(contains(csv, ",step2,step1,") && contains(csv, ",control,base,")) << csv;
    EXPECT_EQ(find_verdicts({counted_series()}, {.stepwise = true}, {Verdict::slower}).size(), 2U);
}

} // namespace
} // namespace bench
