#include "methods/adaptive/sensor_noise.hpp"

#include <cmath>

#include "numeric/dense.hpp"
#include "passes/sums/score_covariance.hpp"

namespace unbraid {
namespace {

// Allowing for the noise in a source multiplies the variance of its leaks by κ / (κ − 1): from this
// negentropy on, by less than 2.
constexpr double kLeastBits = 0.5;

}  // namespace

SensorNoise::SensorNoise(const Samples& z, const Eigen::MatrixXd& w, const SourceModels& models) {
  const Index parts = z.is_complex() ? 2 : 1;
  if (std::ssize(models.rows_sharper_than(kSharpBits)) < 2 * parts) return;
  const std::vector<Index> rows = models.rows_sharper_than(kLeastBits);
  const Index count = std::ssize(rows);
  std::vector<Score> scores;
  scores.reserve(count);
  for (const Index r : rows) scores.push_back(models.scores()[r]);
  const auto [covariance, slope] =
      score_covariance(z.projected(Eigen::MatrixXd(w(rows, Eigen::placeholders::all))), scores);

  // E[ψ²] = E[ψ′] for an exact score. The larger keeps the correlations positive definite.
  const Eigen::VectorXd information = slope.diagonal().cwiseMax(covariance.diagonal());
  const Eigen::VectorXd scale = information.cwiseSqrt().cwiseInverse();
  Eigen::MatrixXd correlation = scale.asDiagonal() * covariance * scale.asDiagonal();
  correlation.diagonal().setOnes();
  Eigen::MatrixXd bias = multiply(covariance, inverse(slope));
  double saved = -log_abs_det(correlation) / 2;
  // What a source's own parts share is no pull towards another.
  for (Index r = 0; r < count; r += parts) {
    saved += log_abs_det<double>(correlation.block(r, r, parts, parts)) / 2;
    bias.block(r, r, parts, parts).setZero();
  }
  const auto size = static_cast<double>(z.size());
  const double cost = static_cast<double>(count * (count - parts)) / 4 * std::log(size) / size;
  if (!std::isfinite(saved + bias.sum()) || saved <= cost) return;

  saving_ = (saved - cost) / static_cast<double>(parts);
  parts_ = parts;
  bias_.setZero(w.rows(), w.rows());
  bias_(rows, rows) = bias;
  mixing_ = inverse(w);
}

// Output i is now Σ_j M_ij y_j, in which the noise adds Σ_j M_ii κ_i N_ij M_ij to the loss.
void SensorNoise::discount(ScoreMoments& moments, const Eigen::MatrixXd& w) const {
  if (bias_.size() == 0) return;
  const Eigen::MatrixXd m = multiply(w, mixing_);
  Eigen::MatrixXd pull(m.rows(), m.cols());
  for (Index r = 0; r < m.rows(); r += parts_) {
    const auto own_bias = bias_.middleRows(r, parts_);
    const auto own_m = m.middleRows(r, parts_);
    auto own_pull = pull.middleRows(r, parts_);
    own_pull = own_m.middleCols(r, parts_).lazyProduct(own_bias);
    moments.loss(r) -= own_pull.cwiseProduct(own_m).sum();
    own_pull.middleCols(r, parts_) = own_m.lazyProduct(own_bias.transpose());
  }
  moments.cross -= multiply<double>(pull, m.transpose());
}

}  // namespace unbraid
