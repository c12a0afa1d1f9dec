#include "skip/model/path_cost.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace waltune::skip {
namespace {

// Variances of logarithms. A guess is probably off by a factor that all three
// prices share, the speed of the device, and by a smaller one each.
constexpr double shared_guess_variance = 1.5;
constexpr double own_guess_variance = 1.0;
constexpr double drift_per_commit = 0.0005;
constexpr double unfamiliar_variance = 0.09;
constexpr double first_noise = 0.1;
constexpr double least_noise = 0.02;
constexpr double most_noise = 1.0;
constexpr double noise_gain = 0.05;

// A sample this many deviations out, and off by half or double, is a surprise.
// One is a stall and counts for little; several in a row are a change.
constexpr double surprise_deviations = 2.5;
constexpr double surprise_step = 0.1;
constexpr int surprises_for_change = 3;
constexpr double any_step = 100;

constexpr double small_crowd = 2;
constexpr int samples_to_settle = 3;
constexpr double least_ms = 1e-6;
constexpr double most_ms = 1e7;

double dot(const std::array<double, 3>& a, const std::array<double, 3>& b) {
    return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]);
}

} // namespace

PathCost::PathCost(const Prices& guess)
    : price_{guess.fixed, guess.per_fork, guess.per_page}, noise_(first_noise) {
    start_afresh();
}

Prices PathCost::prices() const {
    const double factor = stalls_.factor();
    return {factor * price_[0], factor * price_[1], factor * price_[2]};
}

double PathCost::usual_ms(const Work& work) const {
    return dot(price_, {1, work.forks, work.pages});
}

void PathCost::start_afresh() {
    doubt();
    wanted_ = samples_to_settle;
    stalls_ = {};
}

void PathCost::doubt() {
    for (std::size_t i = 0; i < price_.size(); i++) {
        covariance_[i].fill(shared_guess_variance);
        covariance_[i][i] += own_guess_variance;
    }
    fresh_samples_ = 0;
    wanted_ = std::max(wanted_, 1);
    streak_ = 0;
}

bool PathCost::settled() const { return fresh_samples_ >= samples_to_settle; }

// Each price's part of the estimate, which is also the estimate's gradient.
PathCost::Vector PathCost::shares(const Work& work) const {
    const double total = usual_ms(work);
    return {price_[0] / total, price_[1] * work.forks / total, price_[2] * work.pages / total};
}

PathCost::Vector PathCost::times_covariance(const Vector& vector) const {
    return {dot(covariance_[0], vector), dot(covariance_[1], vector), dot(covariance_[2], vector)};
}

double PathCost::uncertainty(const Work& work) const {
    const Vector share = shares(work);
    return std::sqrt(std::max(0.0, dot(share, times_covariance(share))));
}

bool PathCost::unfamiliar(const Work& work) const {
    return uncertainty(work) > std::sqrt(std::max(unfamiliar_variance, noise_ / 2));
}

// Only the prices that matter to this work age, or a run of small commits
// would wipe out what is known about large ones.
void PathCost::age(const Work& work, double overlap) {
    stalls_.age(overlap);
    if (work.empty() || uncertainty(work) > std::sqrt(own_guess_variance))
        return;
    loosen(work, drift_per_commit / overlap);
}

// An estimate says little about a crowd of twice or half the size.
void PathCost::follow_crowd(const Sample& sample) {
    const double growth = std::log((sample.overlap + small_crowd) / (known_overlap_ + small_crowd));
    if (std::abs(growth) < std::numbers::ln2)
        return;
    loosen(sample.work, growth * growth);
    known_overlap_ = sample.overlap;
}

// Adds to the variance of the estimate for this work.
void PathCost::loosen(const Work& work, double variance) {
    const Vector share = shares(work);
    const double scale = variance / (dot(share, share) * dot(share, share));
    for (std::size_t i = 0; i < share.size(); i++)
        for (std::size_t j = 0; j < share.size(); j++)
            covariance_[i][j] += scale * share[i] * share[j];
}

bool PathCost::is_surprise(const Work& work, double error) const {
    const double deviation = std::hypot(uncertainty(work), scatter());
    return std::abs(error) > std::max(std::numbers::ln2, surprise_deviations * deviation);
}

double PathCost::learn(const Sample& sample) {
    follow_crowd(sample);
    const double error = std::log(std::clamp(sample.ms, least_ms, most_ms) / usual_ms(sample.work));
    const bool surprise = fresh_samples_ > 0 && is_surprise(sample.work, error);
    const double variance = std::pow(uncertainty(sample.work), 2);

    // The part of the error that the estimate's own uncertainty does not explain.
    const double unexplained = std::min(error * error * noise_ / (noise_ + variance), 4 * noise_);
    noise_ = std::clamp(std::lerp(noise_, unexplained, noise_gain / sample.overlap), least_noise,
                        most_noise);

    samples_++;
    stalls_.commit_timed(usual_ms(sample.work), sample.overlap);
    // Look again soon at a path that did far better than expected.
    const bool far_better = error < -std::max(std::numbers::ln2, 2 * scatter());
    wanted_ = std::max(wanted_ - 1, far_better ? 1 : 0);
    if (surprise)
        return learn_from_surprise(sample, error);

    streak_ = 0;
    const double step = update(sample, error, any_step);
    // Little was known, so this may have been a stall that could not be told.
    if (step > std::numbers::ln2) {
        fresh_samples_ = std::min(fresh_samples_, samples_to_settle - 1);
        wanted_ = std::max(wanted_, 1);
    }
    return step;
}

double PathCost::learn_from_surprise(const Sample& sample, double error) {
    // Nothing makes a commit fast by accident: the earlier samples were stalls.
    if (error < 0 && !settled()) {
        start_afresh();
        return update(sample, error, any_step);
    }

    // One stall holds up every commit that is under way.
    const bool is_new = sample.began > last_surprise_;
    if (error > 0) {
        const double usual = usual_ms(sample.work);
        const double excess = usual * std::expm1(error);
        if (is_new)
            stalls_.stall_began(excess);
        stalls_.commit_stalled(usual, excess);
    }
    if (!is_new)
        return 0;
    last_surprise_ = sample.ended;

    const int direction = error > 0 ? 1 : -1;
    if (streak_ * direction <= 0)
        streak_ = 0;
    if (streak_ == 0 || std::abs(error) < std::abs(mildest_surprise_))
        mildest_surprise_ = error;
    streak_ += direction;

    if (std::abs(streak_) >= surprises_for_change) {
        start_afresh();
        return update(sample, mildest_surprise_, any_step);
    }
    return update(sample, error, surprise_step);
}

double PathCost::update(const Sample& sample, double error, double largest_step) {
    const Work& work = sample.work;
    // The first sample after a change stands alone.
    const double noise = fresh_samples_ == 0 ? noise_ : noise_ * sample.overlap;
    const Vector share = shares(work);
    const Vector pull = times_covariance(share);
    const double variance = std::max(dot(share, pull), drift_per_commit);
    const double gain = variance / (variance + noise);

    // Once the estimate is near, average times rather than their logarithms:
    // the slow commits are part of the cost.
    const double full_step = gain > 0.5 ? gain * error : std::log1p(gain * std::expm1(error));
    const double step = std::clamp(full_step, -largest_step, largest_step);
    const double target = usual_ms(work) * std::exp(step);

    for (std::size_t i = 0; i < price_.size(); i++) {
        price_[i] *= std::exp(step * std::clamp(pull[i] / variance, -1.0, 2.0));
        for (std::size_t j = 0; j < price_.size(); j++)
            covariance_[i][j] -= pull[i] * pull[j] / (variance + noise);
    }

    // The gradient holds only for small steps; land on the target all the same.
    const double correction = target / usual_ms(work);
    for (double& price : price_)
        price = std::clamp(price * correction, least_ms, most_ms);

    fresh_samples_ = std::min(fresh_samples_ + 1, samples_to_settle);
    return step;
}

} // namespace waltune::skip
