// Chooses the path for a commit's files in one tablespace.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "skip/model/later_costs.hpp"
#include "skip/model/overlap.hpp"
#include "skip/model/path_cost.hpp"
#include "skip/model/work.hpp"

namespace waltune::skip {

// Some of a commit's files, divided between the paths.
struct Division {
    Work wal;
    Work fsync;

    bool operator==(const Division&) const = default;
};

struct Decision {
    Division division;
    bool exploring = false;
    // Among the tablespace's commits, and among those that took each path.
    std::uint64_t number = 0;
    std::uint64_t wal_number = 0;
    std::uint64_t fsync_number = 0;
    double pages_logged_before = 0;
};

struct Situation {
    bool adaptive; // if not, keep the stock choice, and only learn from it
    // Files that stock would sync may be logged up to this total.
    std::uint64_t wal_page_limit;
    // Files elsewhere are being synced, so the fixed cost of that is paid.
    bool syncing_anyway = false;
};

class TablespaceModel {
public:
    TablespaceModel();

    // Sets use_wal, which arrives as stock would have it.
    Decision decide(std::span<File> files, const Situation& situation, const LaterCosts& later);

    // Each path's time includes the flush of the commit record, which took `flush_ms` of it.
    void learn_wal(const Decision& decision, double ms);
    void learn_fsync(const Decision& decision, double ms, double flush_ms);
    void learn_bare_flush(double ms);

    [[nodiscard]] const PathCost& wal() const { return wal_.cost; }
    [[nodiscard]] const PathCost& fsync() const { return fsync_.cost; }
    // The flush of a commit record with no pages before it.
    [[nodiscard]] double bare_flush_ms() const;
    // The same, but zero until one has been timed.
    [[nodiscard]] double timed_flush_ms() const { return bare_flush_ms_; }
    // Until both paths have been timed, the stock rule stands.
    [[nodiscard]] bool informed() const { return wal().samples() > 0 && fsync().samples() > 0; }
    [[nodiscard]] std::uint64_t samples() const { return wal().samples() + fsync().samples(); }
    // Once informed, the least size at which a lone table is better synced; at most `limit`.
    [[nodiscard]] std::optional<std::int64_t> crossing_pages(const LaterCosts& later,
                                                             std::uint64_t limit) const;

private:
    struct Path {
        PathCost cost;
        Overlap commits{};
        // When every file that could took this path.
        std::uint64_t last_taken = 0;
        // How far the estimate has moved since the other path was timed.
        double drift = 0;
    };
    class Planner;

    [[nodiscard]] bool fsync_is_filling_up() const;
    // If it is worth it, charges the commit to a budget and returns true.
    bool try_to_explore(const Path& path, const Work& work, double cost, double best_cost,
                        bool modest);
    void learn(Path& path, Path& other, const Decision& decision, const Work& work, double ms);

    Path wal_;
    Path fsync_;
    double bare_flush_ms_ = 0;

    Overlap commits_;
    double pages_logged_ = 0; // by the commits that have ended
    std::uint64_t last_explored_ = 0;
    bool awaiting_exploration_ = false;
    std::uint64_t last_fsync_ended_ = 0;
    double exploring_credit_ms_ = 0;
    double discoveries_left_;
};

} // namespace waltune::skip
