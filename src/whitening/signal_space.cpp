#include "whitening/signal_space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "numeric/dense.hpp"
#include "whitening/cancellable.hpp"
#include "whitening/rounding.hpp"

namespace unbraid {
namespace {

// A channel this far below the others, and unrelated to them, is what arithmetic left of nothing.
constexpr double kResidue = 1e-13;
// A deviation this many times the pilot's reach comes from outliers.
constexpr double kOutlierRatio = 10;

template <class Scalar>
std::vector<Index> live_channels(const ChannelStatistics<Scalar>& channels,
                                 const Rounding& rounding, Index n_samples) {
  Eigen::VectorXd sorted = channels.deviation;
  std::ranges::nth_element(sorted, sorted.begin() + sorted.size() / 2);
  const auto faint = channels.deviation.array() < kResidue * sorted(sorted.size() / 2);
  const double chance = std::clamp(5 / std::sqrt(static_cast<double>(n_samples)), 0.1, 0.3);
  std::vector<Index> live;
  for (Index c = 0; c < sorted.size(); ++c) {
    const bool residue =
        faint(c) && faint.select(0, channels.correlation.col(c).array().abs()).maxCoeff() < chance;
    if (channels.deviation(c) > 0 && !rounding.swamps(c) && !residue) live.push_back(c);
  }
  return live;
}

// Uncorrelated combinations of the standardised channels, weakest first.
template <class Scalar>
struct Axes {
  Eigen::VectorXd variances;
  // Signal k is filters.col(k)ᴴ · channels, and adds itself times patterns.col(k) to them.
  Matrix<Scalar> filters;
  Matrix<Scalar> patterns;

  // Summing and diagonalising cannot tell a smaller variance from 0.
  [[nodiscard]] double resolution() const {
    return 16 * std::numeric_limits<double>::epsilon() * (variances.maxCoeff() + 4);
  }
};

template <class Scalar>
Axes<Scalar> principal_axes(const Matrix<Scalar>& correlation, const std::vector<Index>& live,
                            Execution& execution) {
  const auto system = cancellable_eigh<Scalar>(correlation(live, live), execution);
  Matrix<Scalar> vectors = Matrix<Scalar>::Zero(correlation.rows(), std::ssize(live));
  vectors(live, Eigen::placeholders::all) = system.vectors;
  return {system.values, vectors, vectors};
}

// Outliers from 1e7 times the signal push it below the resolution. A second pass, on the nearly
// white signals of the first, brings it back.
template <class Scalar>
Axes<Scalar> refined(const Axes<Scalar>& axes, const Samples& channels) {
  const Eigen::VectorXd sizes = axes.variances.cwiseMax(axes.resolution()).cwiseSqrt();
  const Matrix<Scalar> filters = axes.filters * sizes.cwiseInverse().asDiagonal();
  const Samples signals = channels.projected(Matrix<Scalar>(filters.adjoint())).precise();
  const auto system =
      cancellable_eigh(centred_moments<Scalar>(signals).covariance, signals.execution());
  return {system.values, multiply(filters, system.vectors),
          multiply<Scalar>(axes.patterns * sizes.asDiagonal(), system.vectors)};
}

// The median power of the pilot along each filter, which no outlier sways.
template <class Scalar>
Eigen::VectorXd typical_powers(const Pilot& pilot, const Matrix<Scalar>& filters) {
  // Differences between samples need no mean, which the outliers have moved.
  const Index half = pilot.values.rows() / 2;
  const Eigen::MatrixXd rows =
      (pilot.values.topRows(half) - pilot.values.bottomRows(half)).transpose();
  const Matrix<Scalar> samples =
      by_channel<Scalar>(rows.reshaped()).reshaped(filters.rows(), rows.cols());
  Eigen::MatrixXd powers = multiply<Scalar>(samples.adjoint(), filters).cwiseAbs2();
  const Index middle = powers.rows() / 2;
  for (auto column : powers.colwise()) {
    std::nth_element(column.begin(), column.begin() + middle, column.end());
  }
  return powers.row(middle);
}

// Which of `powers`, one a filter, are more than rounding can give.
template <class Scalar>
Eigen::ArrayX<bool> above(const Rounding& rounding, const Eigen::VectorXd& powers,
                          const Matrix<Scalar>& filters) {
  return Eigen::ArrayX<bool>::NullaryExpr(powers.size(), [&](Index k) {
    return powers(k) > rounding.floor_along<Scalar>(filters.col(k));
  });
}

}  // namespace

template <class Scalar>
SignalSpace<Scalar> signal_space(const SampleStream& x, Execution& execution) {
  const Pilot pilot(x);
  const auto channels = channel_statistics<Scalar>(x, pilot, execution);
  Rounding rounding(pilot, channels.mean.cwiseAbs(), channels.deviation, channels.deviation);
  const std::vector<Index> live = live_channels(channels, rounding, x.n_samples());

  SignalSpace<Scalar> space{channels.mean, Eigen::VectorXd::Zero(x.n_channels()), {}, {}};
  if (live.empty()) return space;
  space.deviation(live) = channels.deviation(live);
  Axes<Scalar> axes = principal_axes(channels.correlation, live, execution);
  const auto on_grids = [&](const Rounding& plain, auto step) {
    return plain.with_grids(pilot, space.deviation, step);
  };
  // The search for grids is slow against a small fit, and most data needs none.
  auto is_signal = above(on_grids(rounding, &Pilot::grid_bound), axes.variances, axes.filters);
  if (!is_signal.all()) {
    rounding = on_grids(rounding, &Pilot::grid_step);
    is_signal = above(rounding, axes.variances, axes.filters);
  }

  const Eigen::VectorXd reach = by_channel<Scalar>(pilot.reach).cwiseAbs();
  const bool has_outliers = (space.deviation.array() > kOutlierRatio * reach.array()).any();
  if (has_outliers && (!is_signal.all() || axes.variances(0) < 1e3 * axes.resolution())) {
    const Eigen::VectorXd scale = reciprocal(space.deviation);
    axes = refined(axes, standardise(x, space.mean, scale, execution));
    // The outliers raise the variance, but not the rounding of the other samples.
    const Rounding typical(pilot, by_channel<Scalar>(pilot.centre).cwiseAbs(), reach,
                           space.deviation);
    const auto powers = typical_powers<Scalar>(pilot, scale.asDiagonal() * axes.filters);
    is_signal = above(rounding, axes.variances, axes.filters) ||
                above(on_grids(typical, &Pilot::grid_step), powers, axes.filters);
  }

  std::vector<Index> kept;
  const double resolution = axes.resolution();
  for (Index k = std::ssize(live) - 1; k >= 0 && std::ssize(kept) < x.n_samples() - 1; --k) {
    if (is_signal(k) && axes.variances(k) > resolution) kept.push_back(k);
  }
  const Eigen::VectorXd sizes = axes.variances(kept).cwiseSqrt();
  space.forward =
      sizes.cwiseInverse().asDiagonal() * axes.filters(Eigen::placeholders::all, kept).adjoint();
  space.backward = axes.patterns(Eigen::placeholders::all, kept) * sizes.asDiagonal();
  return space;
}

template SignalSpace<double> signal_space(const SampleStream&, Execution&);
template SignalSpace<Complex> signal_space(const SampleStream&, Execution&);

}  // namespace unbraid
