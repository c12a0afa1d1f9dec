#include "skip/model/tablespace_model.hpp"

#include <algorithm>
#include <cmath>

namespace waltune::skip {
namespace {

// Only the proportions matter: the first samples set the scale.
constexpr Prices wal_guess{.fixed = 0.5, .per_fork = 0.02, .per_page = 0.025};
constexpr Prices fsync_guess{.fixed = 0.8, .per_fork = 0.5, .per_page = 0.02};

// The share of commit time that may be lost to keeping estimates current.
constexpr double exploring_budget = 0.0125;
// However close the paths seem, trying the other is taken to lose this much.
constexpr double smallest_loss = 0.1;
// Outside that budget, a path is timed this often at each size where it may be the better.
constexpr std::uint64_t first_samples = 2;
constexpr double hopeless_loss = 4;
// More fsyncs than this are never risked just to learn what they cost.
constexpr double modest_files = 128;

// Of the moving averages of the flush and of the crowd.
constexpr double gain = 0.2;

constexpr double forks_of_a_table = 2; // the rows and the free space map

enum class Rule : std::uint8_t { stock, prefer_wal, prefer_fsync, cheaper_for_each };

} // namespace

// With linear prices, the best division is one of three: everything on one
// path, to save the other's fixed cost, or each file where it adds the least.
class TablespaceModel::Planner {
public:
    struct Plan {
        Rule rule;
        Division division;
        double cost;
    };

    Planner(const TablespaceModel& model, std::span<File> files, const Situation& situation,
            const LaterCosts& later)
        : files_(files), wal_page_limit_(situation.wal_page_limit), wal_(model.wal().prices()),
          fsync_(model.fsync().prices()), flush_ms_(model.bare_flush_ms()) {
        wal_.per_page += later.per_page(wal_, fsync_);
        if (situation.syncing_anyway)
            fsync_.fixed = std::min(fsync_.fixed, flush_ms_);
    }

    [[nodiscard]] Plan plan(Rule rule) const {
        const Division division = divide(rule, [](File&, bool) {});
        const double wal = wal_.of(division.wal);
        const double fsync = fsync_.of(division.fsync);
        // Both prices include the commit record's flush, which happens once.
        return {rule, division, wal + fsync - std::min({flush_ms_, wal, fsync})};
    }

    void carry_out(const Plan& plan) const {
        divide(plan.rule, [](File& file, bool use_wal) { file.use_wal = use_wal; });
    }

private:
    [[nodiscard]] bool wants_wal(Rule rule, const File& file) const {
        const auto pages = static_cast<double>(file.pages);
        if (rule == Rule::cheaper_for_each)
            return wal_.marginal(file.forks, pages) < fsync_.marginal(file.forks, pages);
        return rule == Rule::stock ? file.use_wal : rule == Rule::prefer_wal;
    }

    template <typename Visit> Division divide(Rule rule, Visit visit) const {
        Division division;
        std::uint64_t room = wal_page_limit_;
        for (File& file : files_) {
            // Logging an empty file writes nothing.
            if (file.pages == 0 && file.use_wal)
                continue;

            bool use_wal = !file.truncated && wants_wal(rule, file);
            if (use_wal && !file.use_wal) {
                use_wal = file.pages <= room;
                if (use_wal)
                    room -= file.pages;
            }
            (use_wal ? division.wal : division.fsync).add(file);
            visit(file, use_wal);
        }
        return division;
    }

    std::span<File> files_;
    std::uint64_t wal_page_limit_;
    Prices wal_;
    Prices fsync_;
    double flush_ms_;
};

TablespaceModel::TablespaceModel() : wal_(wal_guess), fsync_(fsync_guess) {}

Decision TablespaceModel::decide(std::span<File> files, const Situation& situation,
                                 const LaterCosts& later) {
    using Plan = Planner::Plan;
    const Planner planner(*this, files, situation, later);
    const Plan stock = planner.plan(Rule::stock);
    if (stock.division == Division{})
        return {};

    Plan best = stock;
    Plan chosen = stock;
    if (situation.adaptive) {
        const Plan all_wal = planner.plan(Rule::prefer_wal);
        const Plan all_fsync = planner.plan(Rule::prefer_fsync);
        if (informed())
            best = std::min({all_fsync, all_wal, planner.plan(Rule::cheaper_for_each)},
                            [](const Plan& a, const Plan& b) { return a.cost < b.cost; });

        // A divided commit times both paths by itself.
        const bool logging = best.division == all_wal.division;
        const bool syncing = best.division == all_fsync.division;
        const Plan& other = logging ? all_fsync : all_wal;
        const bool exploring = logging != syncing &&
                               time_to_explore(logging ? fsync_ : wal_,
                                               logging ? other.division.fsync : other.division.wal,
                                               (other.cost / best.cost) - 1);
        chosen = exploring ? other : best;
    }

    planner.carry_out(chosen);
    return {.division = chosen.division,
            .exploring = chosen.division != best.division,
            .number = ++commits_};
}

bool TablespaceModel::time_to_explore(const PathCost& path, const Work& work, double loss) {
    Exploration& last = explorations_[size_class(work)];
    last.commits_since += 1;
    // If the path in use has got faster, the other may have too.
    last.least_loss = std::min(last.least_loss, std::max(loss, smallest_loss));

    const bool unknown = path.samples() < first_samples ||
                         (path.samples_like(work) < first_samples && loss < hopeless_loss);
    // The size of the crowd is not known until a commit has ended.
    const bool due = unknown && work.files <= modest_files
                         ? samples() > 0 && last.commits_since > crowd_
                         : informed() && last.commits_since * exploring_budget >= last.least_loss;
    if (due)
        last = {};
    return due;
}

void TablespaceModel::learn(const Decision& decision, double wal_ms, double fsync_ms) {
    // The number is from another count if the tablespace was dropped meanwhile.
    const std::uint64_t begun_meanwhile = commits_ - std::min(decision.number, commits_);
    crowd_ = std::lerp(crowd_, static_cast<double>(begun_meanwhile + 1), gain);
    // A crowd waits for the same flushes, so it says no more than one commit alone.
    rounds_ += 1 / crowd_;

    const Span span{.began = decision.number, .ended = commits_, .round = rounds_};
    if (!decision.division.wal.empty())
        wal_.learn(decision.division.wal, wal_ms, span);
    if (!decision.division.fsync.empty())
        fsync_.learn(decision.division.fsync, fsync_ms, span);
}

void TablespaceModel::learn_bare_flush(double ms) {
    bare_flush_ms_ = bare_flush_ms_ == 0
                         ? ms
                         : std::lerp(bare_flush_ms_, std::min(ms, 2 * bare_flush_ms_), gain);
}

double TablespaceModel::bare_flush_ms() const {
    const double most = wal().prices().fixed;
    return bare_flush_ms_ == 0 ? most : std::min(bare_flush_ms_, most);
}

std::optional<std::int64_t> TablespaceModel::crossing_pages(const LaterCosts& later,
                                                            std::uint64_t limit) const {
    if (!informed())
        return std::nullopt;
    const Prices logged = wal().prices();
    const Prices synced = fsync().prices();
    const Work table{.files = 1, .forks = forks_of_a_table, .pages = 0};
    const double head_start = synced.of(table) - logged.of(table);
    const double gain_per_page = logged.per_page + later.per_page(logged, synced) - synced.per_page;

    if (head_start <= gain_per_page)
        return 1;
    if (head_start >= gain_per_page * static_cast<double>(limit))
        return static_cast<std::int64_t>(limit);
    return std::llround(std::ceil(head_start / gain_per_page));
}

} // namespace waltune::skip
