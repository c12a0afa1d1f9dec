#include "skip/model/tablespace_model.hpp"

#include <algorithm>
#include <cmath>

#include "skip/model/crowding.hpp"

namespace waltune::skip {
namespace {

// Only the proportions matter: the first samples set the scale.
constexpr Prices wal_guess{.fixed = 0.5, .per_fork = 0.02, .per_page = 0.025};
constexpr Prices fsync_guess{.fixed = 0.8, .per_fork = 0.5, .per_page = 0.02};

// The share of commit time that may be lost to keeping estimates current.
constexpr double exploring_budget = 0.015;
// A path is close if it is within this many deviations of being the better.
constexpr double close_deviations = 2;
constexpr std::uint64_t stale_after_commits = 128;
constexpr std::uint64_t commits_between_explorations = 8;
// More fsyncs than this are never risked just to learn what they cost.
constexpr double modest_files = 128;
// Commits that may be spent at once on what is not known at all, and how fast they are earned back.
constexpr double most_discoveries = 12;
constexpr double discoveries_per_commit = 1.0 / 64;

constexpr double crowd_start = 2;
constexpr double crowd_growth = 1.5;

constexpr double drift_for_change = 0.34; // a factor of 1.4
constexpr double flush_gain = 0.2;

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

            bool use_wal = file.needs_wal || (!file.truncated && wants_wal(rule, file));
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

TablespaceModel::TablespaceModel()
    : wal_{.cost = PathCost(wal_guess)}, fsync_{.cost = PathCost(fsync_guess)},
      discoveries_left_(most_discoveries) {}

Decision TablespaceModel::decide(std::span<File> files, const Situation& situation,
                                 const LaterCosts& later) {
    using Plan = Planner::Plan;
    const Planner planner(*this, files, situation, later);
    const Plan stock = planner.plan(Rule::stock);
    if (stock.division == Division{})
        return {};

    const Plan all_wal = planner.plan(Rule::prefer_wal);
    const Plan all_fsync = planner.plan(Rule::prefer_fsync);
    const std::uint64_t number = commits_.begin();
    wal_.cost.age(all_wal.division.wal, commits_.usual());
    fsync_.cost.age(all_fsync.division.fsync, commits_.usual());
    discoveries_left_ = std::min(discoveries_left_ + discoveries_per_commit, most_discoveries);

    Plan best = stock;
    if (situation.adaptive && informed())
        best = std::min({all_fsync, all_wal, planner.plan(Rule::cheaper_for_each)},
                        [](const Plan& a, const Plan& b) { return a.cost < b.cost; });

    if (situation.adaptive && best.division != stock.division &&
        stock.division == all_wal.division && fsync_is_filling_up())
        best = stock;

    // Time the path in use before looking at the other.
    const bool in_use_known = (best.division.wal.empty() || !wal().wants_sample()) &&
                              (best.division.fsync.empty() || !fsync().wants_sample());
    Plan chosen = best;
    if (situation.adaptive && in_use_known) {
        exploring_credit_ms_ += exploring_budget * best.cost;
        if (all_wal.division != best.division &&
            try_to_explore(wal_, all_wal.division.wal, all_wal.cost, best.cost, true))
            chosen = all_wal;
        else if (all_fsync.division != best.division &&
                 try_to_explore(fsync_, all_fsync.division.fsync, all_fsync.cost, best.cost,
                                all_fsync.division.fsync.files <= modest_files))
            chosen = all_fsync;
    }

    const bool exploring = chosen.division != best.division;
    if (exploring) {
        last_explored_ = number;
        awaiting_exploration_ = true;
    }
    if (chosen.division == all_wal.division)
        wal_.last_taken = number;
    if (chosen.division == all_fsync.division)
        fsync_.last_taken = number;

    planner.carry_out(chosen);
    return {.division = chosen.division,
            .exploring = exploring,
            .number = number,
            .wal_number = chosen.division.wal.empty() ? 0 : wal_.commits.begin(),
            .fsync_number = chosen.division.fsync.empty() ? 0 : fsync_.commits.begin(),
            .pages_logged_before = pages_logged_};
}

// A path that is quick for a few may be slow for all, and by the time a crowd's times come back it
// has been through. So a crowd changes to fsync by degrees, as fast as those before it finish.
bool TablespaceModel::fsync_is_filling_up() const {
    const auto since_one_ended = static_cast<double>(commits_.begun() - last_fsync_ended_);
    const bool may_have_failed = since_one_ended > 2 * commits_.usual();
    return !may_have_failed && static_cast<double>(fsync_.commits.under_way()) >
                                   (crowd_growth * fsync_.commits.usual()) + crowd_start;
}

bool TablespaceModel::try_to_explore(const Path& path, const Work& work, double cost,
                                     double best_cost, bool modest) {
    const std::uint64_t since_explored = commits_.begun() - last_explored_;
    const bool too_soon = since_explored < commits_between_explorations;
    // The last one may have failed, so its time is not awaited for ever.
    const bool awaited = awaiting_exploration_ &&
                         (too_soon || static_cast<double>(since_explored) < 2 * commits_.usual());
    if (work.empty() || awaited)
        return false;

    // Finding out what is not known takes a few commits, whatever they cost.
    const bool close = std::log(cost / best_cost) < close_deviations * path.cost.uncertainty(work);
    const bool unknown = path.cost.wants_sample() || (close && path.cost.unfamiliar(work));
    if (unknown && modest && discoveries_left_ >= 1) {
        discoveries_left_ -= 1;
        return true;
    }

    // Keeping it known goes on for ever. The budget holds by time and by count,
    // so that neither large commits nor small ones pay for the other kind.
    const bool stale = commits_.begun() - path.last_taken >= stale_after_commits;
    const double loss = std::max(0.0, cost - best_cost);
    const bool affordable =
        loss <= exploring_credit_ms_ &&
        loss <= exploring_budget * best_cost * static_cast<double>(since_explored);
    if (!informed() || too_soon || !(close || stale) || !affordable)
        return false;
    exploring_credit_ms_ -= loss;
    return true;
}

void TablespaceModel::learn_wal(const Decision& decision, double ms) {
    wal_.commits.end(decision.wal_number);
    const Work& work = decision.division.wal;
    pages_logged_ += work.pages;
    learn(wal_, fsync_, decision, work,
          wal_time_if_all_logged(ms, work.pages, wal_.commits.usual(), commits_.usual()));
}

void TablespaceModel::learn_fsync(const Decision& decision, double ms, double flush_ms) {
    fsync_.commits.end(decision.fsync_number);
    last_fsync_ended_ = commits_.begun();
    // Others' pages, of which the flush met those of its share of the time.
    const double logged =
        pages_logged_ - decision.pages_logged_before - decision.division.wal.pages;
    const double ahead = logged > 0 && ms > 0 ? logged * flush_ms / ms : 0;
    learn(fsync_, wal_, decision, decision.division.fsync,
          ms - flush_ms + flush_without_backlog(flush_ms, ahead));
}

void TablespaceModel::learn(Path& path, Path& other, const Decision& decision, const Work& work,
                            double ms) {
    if (decision.exploring)
        awaiting_exploration_ = false;

    commits_.end(decision.number);

    const bool knew = path.cost.settled() && !path.cost.unfamiliar(work) && !decision.exploring;
    const double step = path.cost.learn({.work = work,
                                         .ms = ms,
                                         .began = decision.number,
                                         .ended = commits_.begun(),
                                         .overlap = path.commits.usual()});
    other.drift = 0;
    if (knew)
        path.drift += step;

    // Whatever changed this path's cost has probably changed the other's.
    if (std::abs(path.drift) > std::max(drift_for_change, path.cost.scatter())) {
        other.cost.doubt();
        path.drift = 0;
    }
}

void TablespaceModel::learn_bare_flush(double ms) {
    bare_flush_ms_ = bare_flush_ms_ == 0
                         ? ms
                         : std::lerp(bare_flush_ms_, std::min(ms, 2 * bare_flush_ms_), flush_gain);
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
