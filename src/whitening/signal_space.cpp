#include "whitening/signal_space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

constexpr double kEpsilon32 = std::numeric_limits<float>::epsilon();
constexpr double kEpsilon64 = std::numeric_limits<double>::epsilon();

// In steps squared. Rounding leaves 1/12 and truncation up to 1/3; the rest allows for chance.
constexpr double kOwnRounding = 0.4;
// A rounded reference leaves the same error in every channel.
constexpr double kSharedRounding = 0.2;
// As a share of the variance: float32 at some earlier stage, which no longer shows in the values.
constexpr double kPastRounding = 2e-13;
// No channel that counts as rounded has a step above this share of its deviation.
constexpr double kCoarsestStep = 0.3;
// A channel this far below the others, and unrelated to them, is what arithmetic left of nothing.
constexpr double kResidue = 1e-13;

// What is not signal in each channel, in units of its deviation.
struct Rounding {
  /// The spacing of the values that it can take.
  Eigen::VectorXd step;
  /// The variance of the errors of arithmetic.
  Eigen::VectorXd arithmetic;
};

template <class Scalar>
constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;

template <class Scalar>
Rounding floating_point_rounding(const ChannelStatistics<Scalar>& channels, const Pilot& pilot) {
  const Index n = channels.mean.size();
  const auto terms = static_cast<double>(n);
  Rounding rounding{Eigen::VectorXd::Zero(n), Eigen::VectorXd::Zero(n)};
  for (Index c = 0; c < n; ++c) {
    const double deviation = channels.deviation(c);
    if (deviation == 0) continue;
    const Index row = kParts<Scalar> * c;
    const bool single = pilot.is_single_precision(row);
    // float64 gets room for a filter's errors on top of the offset's last digit.
    const double precision = single ? kEpsilon32 : 16 * kEpsilon64;
    const double offset = std::abs(channels.mean(c));
    if (offset > 0) rounding.step(c) = std::ldexp(precision, std::ilogb(offset)) / deviation;
    // A few huge outliers raise the variance, but not the rounding of the other samples.
    const double bulk = std::min(1.0, 30 * pilot.reach(row) / deviation);
    const double stored = kPastRounding + (single ? 4 * terms * kEpsilon32 * kEpsilon32 : 0);
    rounding.arithmetic(c) = stored * bulk * bulk + 8 * (terms + 4) * kEpsilon64;
  }
  return rounding;
}

template <class Scalar>
void add_grid_rounding(Rounding& rounding, const Eigen::VectorXd& deviation, const Pilot& pilot) {
  for (Index c = 0; c < deviation.size(); ++c) {
    if (deviation(c) == 0) continue;
    const Index row = kParts<Scalar> * c;
    const double step =
        std::hypot(pilot.grid_step(row), kIsComplex<Scalar> ? pilot.grid_step(row + 1) : 0);
    rounding.step(c) = std::max(rounding.step(c), std::min(step / deviation(c), kCoarsestStep));
  }
}

template <class Scalar>
std::vector<Index> live_channels(const ChannelStatistics<Scalar>& channels,
                                 const Rounding& rounding, Index n_samples) {
  Eigen::VectorXd sorted = channels.deviation;
  std::ranges::nth_element(sorted, sorted.begin() + sorted.size() / 2);
  const auto faint = channels.deviation.array() < kResidue * sorted(sorted.size() / 2);
  const double chance = std::clamp(5 / std::sqrt(static_cast<double>(n_samples)), 0.1, 0.3);
  std::vector<Index> live;
  for (Index c = 0; c < sorted.size(); ++c) {
    const bool constant =
        channels.deviation(c) == 0 || kOwnRounding * rounding.step(c) * rounding.step(c) >= 1;
    const bool residue =
        faint(c) && faint.select(0, channels.correlation.col(c).array().abs()).maxCoeff() < chance;
    if (!constant && !residue) live.push_back(c);
  }
  return live;
}

// The most variance that rounding alone gives a unit direction.
template <class Scalar>
double floor_along(const Vector<Scalar>& direction, const Rounding& rounding) {
  const Vector<Scalar> steps = rounding.step.asDiagonal() * direction;
  return direction.cwiseAbs2().dot(rounding.arithmetic) +
         std::max(kOwnRounding * steps.squaredNorm(), kSharedRounding * std::norm(steps.sum()));
}

}  // namespace

template <class Scalar>
SignalSpace<Scalar> signal_space(const SampleStream& x, Execution& execution) {
  const Pilot pilot(x);
  const auto channels = channel_statistics<Scalar>(x, pilot, execution);
  Rounding rounding = floating_point_rounding(channels, pilot);
  const std::vector<Index> live = live_channels(channels, rounding, x.n_samples());

  SignalSpace<Scalar> space{channels.mean, Eigen::VectorXd::Zero(x.n_channels()), {}, {}};
  if (live.empty()) return space;
  space.deviation(live) = channels.deviation(live);
  const auto system = eigh<Scalar>(channels.correlation(live, live));
  execution.poll();
  if (system.values(0) < kOwnRounding * kCoarsestStep * kCoarsestStep) {
    add_grid_rounding<Scalar>(rounding, space.deviation, pilot);
  }

  Matrix<Scalar> vectors = Matrix<Scalar>::Zero(x.n_channels(), std::ssize(live));
  vectors(live, Eigen::indexing::all) = system.vectors;
  std::vector<Index> kept;
  for (Index k = std::ssize(live) - 1; k >= 0 && std::ssize(kept) < x.n_samples() - 1; --k) {
    if (system.values(k) > floor_along<Scalar>(vectors.col(k), rounding)) kept.push_back(k);
  }
  space.values = system.values(kept);
  space.vectors = vectors(Eigen::indexing::all, kept);
  return space;
}

template SignalSpace<double> signal_space(const SampleStream&, Execution&);
template SignalSpace<Complex> signal_space(const SampleStream&, Execution&);

}  // namespace unbraid
