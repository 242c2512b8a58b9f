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
constexpr Index kBlocks = 32;
// In standard errors of a block's mean: how far the key may seem to go back, and must go on.
constexpr double kChanceStep = 5;

}  // namespace

bool is_sorted_table(const Samples& z) {
  const Index n = z.rows();
  if (n < 2 || z.size() < 2 * kBlocks) return false;
  // Half the variance of the steps is 1 less the correlation with the sample before.
  const Samples steps = filtered(z, Eigen::Vector2d(1, -1));
  const auto [roughness, directions] = eigh<double>(lagged_covariances<double>(steps, {0})[0] / 2);
  if (roughness(1) < 0.5) return false;
  const SignalRows key = z.projected(Eigen::MatrixXd(directions.col(0).transpose())).collect();
  const Index length = key.size() / kBlocks;
  Eigen::ArrayXf means = Eigen::MatrixXf::Map(key.data(), length, kBlocks).colwise().mean();
  if (means(kBlocks - 1) < means(0)) means = -means;
  const double chance =
      kChanceStep * std::sqrt(std::max(roughness(0), 1e-6) / static_cast<double>(length));
  const Eigen::ArrayXf rises = means.tail(kBlocks - 1) - means.head(kBlocks - 1);
  return rises.minCoeff() > -chance && rises.sum() > kChanceStep * chance;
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
