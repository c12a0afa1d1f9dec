// Learns the prices of one path from the times of whole commits.
//
// The estimate for a commit is a moving average of the times of commits of about its size. Each
// price takes a part in a correction as large as its part in the estimate, so that small commits
// teach the fixed price and large ones the price of a page.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "skip/model/work.hpp"

namespace waltune::skip {

// Sizes within a factor of two are alike.
inline constexpr std::size_t size_classes = 16;
std::size_t size_class(const Work& work);

// When a commit ran.
struct Span {
    // Readings of a counter of commits.
    std::uint64_t began;
    std::uint64_t ended;
    // Advances by one for each commit alone, and for each round of a crowd's commits.
    double round;
};

class PathCost {
public:
    explicit PathCost(const Prices& guess) : prices_(guess) {}

    [[nodiscard]] const Prices& prices() const { return prices_; }
    [[nodiscard]] std::uint64_t samples() const { return samples_; }
    [[nodiscard]] std::uint64_t samples_like(const Work& work) const {
        return sizes_[size_class(work)].samples;
    }

    void learn(const Work& work, double ms, Span span);

private:
    struct Size {
        std::uint64_t samples = 0;
        double weight = 0; // of those samples, at `timed_at`
        double timed_at = 0;
    };

    Prices prices_;
    std::uint64_t samples_ = 0;
    std::uint64_t stalled_at_ = 0;
    double stalled_in_round_ = 0;
    std::array<Size, size_classes> sizes_{};
};

} // namespace waltune::skip
