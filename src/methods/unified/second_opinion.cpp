#include "methods/unified/second_opinion.hpp"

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

}  // namespace

DensityErrors::DensityErrors(const Samples& z, const Eigen::MatrixXd& w) {
  ProcessFit<double> plain(w.rows(), 0);
  plain.refit(z.projected(w), false);
  PairErrors errors = plain.errors(z, w);
  variance = std::move(errors.variance);
  squared_step = std::move(errors.squared_step);
  variance.matrix().diagonal().setZero();
  squared_step.matrix().diagonal().setZero();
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
  const DensityErrors errors(z, by_values);
  Eigen::VectorXd lagged = Eigen::VectorXd::Zero(n);
  for (Eigen::MatrixXd& at_lag :
       lagged_covariances<double>(z.projected(by_values), {1, 2, 3, 5, 8, 13, 21, 34})) {
    at_lag.diagonal().setZero();
    lagged = lagged.cwiseMax(at_lag.rowwise().norm());
  }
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
    const double scatter = kBeyondScatter * errors.variance.col(i).maxCoeff();
    for (double& gain : corrected.col(i)) gain = gain * gain > scatter ? 0 : gain;
    corrected.row(rivals[i]) = Eigen::RowVectorXd::Unit(n, i);
    replaced.push_back(rivals[i]);
  }
  if (!replaced.empty()) by_time = multiply(corrected, by_values);
  return replaced;
}

}  // namespace unbraid
