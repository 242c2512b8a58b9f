#include "quality/diagnosis/misfit.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/quantile.hpp"

namespace unbraid {
namespace {

// The correlation that a gain of ±1.5 dB gives. From ±2 dB on, blends fit better than sources.
constexpr double kSharedSize = 0.05;
// The ratio of two prediction errors' variances.
constexpr double kMorePredictable = 4;
// 20 dB.
constexpr double kDisplacedLeak = 0.01;
constexpr double kStandardErrors = 3;

// The mean correlation of a component's size with the others', beyond chance, that three quarters
// of the components reach. A dependent group leaves more than a quarter alone.
double shared_size(const SignalRows& signals, Index n_components, Index parts) {
  SignalRows sizes(n_components, signals.cols());
  for (Index i = 0; i < n_components; ++i) {
    auto size = sizes.row(i);
    size = signals.row(parts * i).cwiseAbs2();
    if (parts == 2) size += signals.row(2 * i + 1).cwiseAbs2();
    size = size.cwiseMin(9).cwiseSqrt();
    size.array() -= size.mean();
    size.normalize();
  }
  Eigen::RowVectorXf total = Eigen::RowVectorXf::Zero(sizes.cols());
  for (const auto& size : sizes.rowwise()) total += size;
  const auto n_others = static_cast<double>(n_components - 1);
  std::vector<double> means;
  for (const auto& size : sizes.rowwise()) means.push_back(size.dot(total - size) / n_others);
  return quantile(means, 0.25) -
         kStandardErrors / std::sqrt(n_others * static_cast<double>(sizes.cols()));
}

}  // namespace

// If e_i = s + b u, and e_h is the rest of u, then E[ψ(e_i) e_h] = b (E[ψ′] − 1).
Eigen::VectorXd displaced_leaks(const Outputs& outputs, const OutputModels& models) {
  Eigen::VectorXd leaks = Eigen::VectorXd::Zero(outputs.n_components);
  if (!models.temporal || outputs.all.is_complex()) return leaks;
  const Index n = models.errors.rows();
  Eigen::VectorXd unpredicted(n);
  std::vector<SignalScore> scores(n);
  for (Index i = 0; i < n; ++i) {
    unpredicted(i) = 1 / std::norm(models.temporal->signals[i].taps(0));
    scores[i].scores = models.temporal->signals[i].scores;
  }
  if (kMorePredictable * unpredicted.minCoeff() > unpredicted.maxCoeff()) return leaks;

  const ScoreProducts sums =
      score_products(Samples(models.errors, false, outputs.all.execution()), scores, true);
  for (Index i = 0; i < leaks.size(); ++i) {
    const double own = sums.products(i, i) / sums.squares(i);
    const double excess = sums.slopes(i) / sums.count - own;
    const double scatter = sums.score_squares(i, i) / sums.count - own * own;
    if (excess <= 0 || scatter <= 0) continue;
    for (Index h = 0; h < n; ++h) {
      if (kMorePredictable * unpredicted(h) > unpredicted(i)) continue;
      const double pull =
          (sums.products(i, h) - own * models.errors.row(i).dot(models.errors.row(h))) /
          std::sqrt(sums.count * sums.squares(h) + 1e-30);
      const double certain = std::abs(pull) - kStandardErrors * std::sqrt(scatter / sums.count);
      leaks(i) += unpredicted(i) * std::pow(std::clamp(certain / excess, 0.0, 1.0), 2);
    }
  }
  return leaks;
}

Misfit find_misfit(const Outputs& outputs, const OutputModels& models,
                   const Eigen::VectorXd& displaced) {
  const Index k = outputs.n_components;
  const Index parts = outputs.all.is_complex() ? 2 : 1;
  if (k < 2 || models.errors.cols() == 0) return Misfit::none;
  // The errors of a tone hold only its leaks, and values alone share the size of any hum.
  if (shared_size(models.errors, k, parts) > kSharedSize &&
      shared_size(outputs.held(Eigen::placeholders::all, outputs.counted()), k, parts) >
          kSharedSize)
    return Misfit::shared_size;
  return quantile(auto(displaced), 0.5) > kDisplacedLeak ? Misfit::displaced_sources : Misfit::none;
}

}  // namespace unbraid
