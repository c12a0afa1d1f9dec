// Learns the prices of one path from the times of whole commits.
//
// This is a Kalman filter over the logarithms of the three prices. Logarithms
// keep prices positive and make errors relative, so that a commit of one page
// teaches as much as one of thousands. The covariance says how well the cost
// of a given commit is known: a load that repeats one size pins down that
// size, and leaves the others marked as unknown.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "skip/model/stalls.hpp"
#include "skip/model/work.hpp"

namespace waltune::skip {

// The time of one commit. `began` and `ended` are readings of a counter of
// commits; they tell whether two commits can have met the same stall.
struct Sample {
    Work work;
    double ms;
    std::uint64_t began;
    std::uint64_t ended;
    // How many commits on this path are usually under way at once. They wait for the same flushes,
    // so all of them together say no more than one would alone.
    double overlap;
};

class PathCost {
public:
    explicit PathCost(const Prices& guess);

    // With recurring stalls.
    [[nodiscard]] Prices prices() const;
    [[nodiscard]] std::uint64_t samples() const { return samples_; }

    // The standard deviation of the logarithm of the estimate for this work.
    [[nodiscard]] double uncertainty(const Work& work) const;
    // The same, of a single sample.
    [[nodiscard]] double scatter() const { return std::sqrt(noise_); }
    // Whether nothing much like this work has been timed.
    [[nodiscard]] bool unfamiliar(const Work& work) const;
    // Whether the estimate rests on too few samples to be left alone.
    [[nodiscard]] bool wants_sample() const { return wanted_ > 0; }
    // Whether it has had a few samples since it last started afresh.
    [[nodiscard]] bool settled() const;

    // Returns the logarithm of the factor by which the sample's estimate moved.
    double learn(const Sample& sample);
    // A commit like this one has gone by, and conditions may have drifted.
    void age(const Work& work, double overlap);
    // Conditions have probably changed: keep the prices only as a guess, and ask for a sample.
    void doubt();

private:
    using Vector = std::array<double, 3>;

    void start_afresh();
    void loosen(const Work& work, double variance);
    void follow_crowd(const Sample& sample);
    [[nodiscard]] double usual_ms(const Work& work) const;
    [[nodiscard]] Vector shares(const Work& work) const;
    [[nodiscard]] Vector times_covariance(const Vector& vector) const;
    [[nodiscard]] bool is_surprise(const Work& work, double error) const;
    double learn_from_surprise(const Sample& sample, double error);
    double update(const Sample& sample, double error, double largest_step);

    Vector price_; // without stalls
    Stalls stalls_;
    std::array<Vector, 3> covariance_{};
    double noise_; // variance of the logarithm of a sample

    double known_overlap_ = 1; // the crowd that the estimate is for

    std::uint64_t samples_ = 0;
    int fresh_samples_ = 0;
    int wanted_ = 0;

    // Surprises in a row: positive if slow, negative if fast.
    int streak_ = 0;
    double mildest_surprise_ = 0;
    std::uint64_t last_surprise_ = 0;
};

} // namespace waltune::skip
