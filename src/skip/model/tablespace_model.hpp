// Chooses the path for a commit's files in one tablespace.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "skip/model/later_costs.hpp"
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
    std::uint64_t number = 0; // among the tablespace's commits, from one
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

    // Each path's time includes the flush of the commit record. It is unused if no file took it.
    void learn(const Decision& decision, double wal_ms, double fsync_ms);
    void learn_bare_flush(double ms);

    [[nodiscard]] const PathCost& wal() const { return wal_; }
    [[nodiscard]] const PathCost& fsync() const { return fsync_; }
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
    // Kept for each size, so that neither large commits nor small ones pay for the other kind.
    struct Exploration {
        double commits_since = 0;
        // The least that it would have cost in those commits, as a share of the commit's time.
        double least_loss = INFINITY;
    };
    class Planner;

    bool time_to_explore(const PathCost& path, const Work& work, double loss);

    PathCost wal_;
    PathCost fsync_;
    double bare_flush_ms_ = 0;

    std::uint64_t commits_ = 0;
    double crowd_ = 1; // how many are usually under way at once
    double rounds_ = 0;
    std::array<Exploration, size_classes> explorations_{};
};

} // namespace waltune::skip
