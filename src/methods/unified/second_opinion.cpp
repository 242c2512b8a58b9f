#include "methods/unified/second_opinion.hpp"

#include <numbers>
#include <numeric>

#include "methods/temporal/choose_dynamics.hpp"
#include "methods/temporal/process_fit.hpp"
#include "numeric/assignment.hpp"
#include "numeric/dense.hpp"
#include "passes/sums/covariance.hpp"
#include "passes/sums/lagged_covariance.hpp"

namespace unbraid {
namespace {

// A pair's variance times the number of samples; two Laplace sources have about 1. An output may
// also be a blend that cancels hum or drift, but no blend is this sharp.
constexpr double kSureVariance = 0.25;
// The sine and the cosine of one hum look like two sure sources, but each foretells the other.
constexpr double kLargestLaggedCorrelation = 0.4;
constexpr double kBeyondScatter = 8;
constexpr float kLargestSize = 3;

// In nats: a little under that of Laplace's density.
constexpr double kFarFromGaussian = 0.05;
// A burst is in few parts of a recording, and a fit of another recording would not find it again.
constexpr Index kParts = 5;

/// The rows of `w` whose outputs are far from Gaussian in each of `n_parts` of `z`.
std::vector<Index> far_from_gaussian(const Eigen::MatrixXd& w, const Samples& z, Index n_parts) {
  std::vector<Index> rows(w.rows());
  std::ranges::iota(rows, 0);
  const Index length = z.size() / n_parts;
  for (Index part = 0; part < n_parts && !rows.empty(); ++part) {
    const Samples y = z.slice(part * length, length).projected(w);
    const auto [mean, second] = moments(y, Precision::float32);
    const Eigen::ArrayXd variances = second.diagonal() - mean.cwiseAbs2();
    Eigen::ArrayXd negentropies = (2 * std::numbers::pi * std::numbers::e * variances).log() / 2;
    negentropies(rows) -= marginal_entropies(y, rows).array();
    std::erase_if(rows, [&](Index i) { return !(negentropies(i) > kFarFromGaussian); });
  }
  return rows;
}

/// For each signal, the most that the others' past says of it, as a correlation.
Eigen::VectorXd foretold(const Samples& signals) {
  Eigen::VectorXd most = Eigen::VectorXd::Zero(signals.rows());
  for (Eigen::MatrixXd& at_lag : lagged_covariances<double>(signals, {1, 2, 3, 5, 8, 13, 21, 34})) {
    at_lag.diagonal().setZero();
    most = most.cwiseMax(at_lag.rowwise().norm());
  }
  return most;
}

}  // namespace

Eigen::MatrixXd recurring_rows(const Eigen::MatrixXd& by_values, const Samples& z) {
  const Eigen::MatrixXd rows =
      by_values(far_from_gaussian(by_values, z, kParts), Eigen::placeholders::all);
  return rows.size() == 0 ? rows : orthonormalise_rows(rows);
}

Eigen::MatrixXd cleared_of_events(Eigen::MatrixXd w, const Samples& z) {
  const std::vector<Index> rows = far_from_gaussian(w, z, 1);
  if (rows.empty()) return w;
  const Eigen::MatrixXd basis = orthonormalise_rows<double>(w(rows, Eigen::placeholders::all));
  w -= multiply(multiply<double>(w, basis.transpose()), basis);
  w(rows, Eigen::placeholders::all) = basis;
  return w;
}

Eigen::MatrixXd size_correlations(const Samples& signals) {
  const SignalRows sizes =
      signals.subsample(kSizeSamples, 0).collect().cwiseAbs().cwiseMin(kLargestSize);
  const auto [mean, second] = moments({sizes, false, signals.execution()}, Precision::float32);
  const Eigen::MatrixXd covariance = second - mean * mean.transpose();
  // A binary signal has one size, and no correlation but that of its rounding.
  const Eigen::VectorXd scales = (covariance.diagonal().array() + 1e-3).rsqrt();
  Eigen::MatrixXd correlations = scales.asDiagonal() * covariance * scales.asDiagonal();
  correlations.diagonal().setZero();
  return correlations;
}

std::vector<Index> correct_by_values(Eigen::MatrixXd& by_time, const Eigen::MatrixXd& by_values,
                                     const Samples& z) {
  const Index n = by_values.rows();
  ProcessFit<double> plain(n, 0);
  plain.refit(z.projected(by_values), false);
  PairErrors errors = plain.errors(z, by_values);
  errors.variance.matrix().diagonal().setZero();
  errors.squared_step.matrix().diagonal().setZero();
  const Eigen::VectorXd lagged = foretold(z.projected(by_values));
  // Entry (k, i) is the gain of row i of `by_values` in row k of `by_time`.
  Eigen::MatrixXd gains = multiply(by_time, inverse(by_values)).rowwise().normalized();
  const std::vector<Index> rivals = best_assignment(gains.cwiseAbs2().transpose());

  std::vector<Index> replaced;
  Eigen::MatrixXd corrected = gains;
  for (Index i = 0; i < n; ++i) {
    const double variance = errors.variance.row(i).sum();
    const bool is_sure =
        variance * static_cast<double>(z.size()) < kSureVariance * static_cast<double>(n - 1) &&
        lagged(i) < kLargestLaggedCorrelation;
    if (!is_sure || 1 - std::pow(gains(rivals[i], i), 2) <=
                        kBeyondScatter * (variance + errors.squared_step.row(i).sum()))
      continue;
    // The further a gain lies beyond the density's scatter, the more of it is bias.
    const double scatter = errors.variance.col(i).maxCoeff();
    for (double& gain : corrected.col(i)) gain *= scatter / (scatter + gain * gain);
    corrected.row(rivals[i]) = Eigen::RowVectorXd::Unit(n, i);
    replaced.push_back(rivals[i]);
  }
  if (!replaced.empty()) by_time = multiply(corrected, by_values);
  return replaced;
}

}  // namespace unbraid
