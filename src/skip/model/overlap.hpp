// How many commits of some kind are usually under way at once. It is inferred from those that end,
// so a commit that fails or a backend that dies leaves nothing to clean up.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace waltune::skip {

class Overlap {
public:
    // Returns the commit's number, from one.
    std::uint64_t begin() { return ++begun_; }

    void end(std::uint64_t number) {
        // The number is from another count if its tablespace was dropped meanwhile.
        const std::uint64_t begun_meanwhile = begun_ - std::min(number, begun_);
        latest_ended_ = std::max(latest_ended_, std::min(number, begun_));
        usual_ = std::lerp(usual_, static_cast<double>(begun_meanwhile + 1), gain);
    }

    [[nodiscard]] std::uint64_t begun() const { return begun_; }
    // Roughly: commits do not always end in order.
    [[nodiscard]] std::uint64_t under_way() const { return begun_ - latest_ended_; }
    [[nodiscard]] double usual() const { return usual_; }

private:
    static constexpr double gain = 0.2;

    std::uint64_t begun_ = 0;
    std::uint64_t latest_ended_ = 0;
    double usual_ = 1;
};

} // namespace waltune::skip
