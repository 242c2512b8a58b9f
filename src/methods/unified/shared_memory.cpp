#include "methods/unified/shared_memory.hpp"

#include <algorithm>

#include "methods/temporal/process_fit.hpp"
#include "numeric/autoregression.hpp"
#include "numeric/dense.hpp"
#include "passes/sums/innovation_score.hpp"
#include "passes/sums/lagged_covariance.hpp"

namespace unbraid {
namespace {

constexpr Index kLongestFilter = 32;
// Filtering blurs sharp densities, so it must take away this share of the variance.
constexpr double kLeastPredicted = 0.02;
constexpr Index kProbes = 128;
// In deviations: far more than the error of the direction, and less than the step between probes.
constexpr float kLevelStep = 2e-3F;

}  // namespace

bool is_sorted_table(const Samples& z) {
  const Eigen::MatrixXd lagged = lagged_covariances<double>(z, {1})[0];
  const auto [correlations, directions] = eigh<double>((lagged + lagged.transpose()) / 2);
  const Index n = z.rows();
  if (n < 2 || correlations(n - 1) < 0.5 || correlations(n - 2) > 0.5) return false;
  // The slowest direction is known far better from the differences.
  const Samples steps = filtered(z, Eigen::Vector2d(1, -1));
  const Eigen::MatrixXd slowest =
      eigh(lagged_covariances<double>(steps, {0})[0]).vectors.col(0).transpose();
  const SignalRows key = z.projected(slowest).collect();
  const Index spacing = std::max<Index>(key.size() / kProbes, 1);
  const float direction = key(key.size() - 1) > key(0) ? 1 : -1;
  for (Index t = spacing; t < key.size(); t += spacing) {
    if (direction * (key(t) - key(t - spacing)) < -kLevelStep) return false;
  }
  return true;
}

Eigen::VectorXd common_filter(const Samples& z) {
  const Eigen::VectorXd pooled =
      autocovariances<double>(z, std::min(kLongestFilter, longest_order(z))).rowwise().mean();
  const Eigen::VectorXd taps = prediction_error_filter<double>(pooled, z.size() * z.rows());
  if (taps(0) * taps(0) * pooled(0) * (1 - kLeastPredicted) < 1) return Eigen::VectorXd::Ones(1);
  return taps;
}

Samples filtered(const Samples& z, const Eigen::VectorXd& taps) {
  if (taps.size() == 1) return z;
  return hold_innovations(z, std::vector(z.n_signals(), Dynamics{taps}), taps.size() - 1).samples;
}

}  // namespace unbraid
