#include "methods/temporal/safeguard.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "numeric/assignment.hpp"
#include "numeric/dense.hpp"

namespace unbraid {
namespace {

// Beyond this share the two estimates are different optima, and a variance, which is local, cannot
// rank them. Between two nearly Gaussian sources, chance makes optima that lie closer together.
constexpr double kLocalShare = 0.3;
constexpr double kLocalGaussianShare = 0.1;
// How much smaller the refined variance must be, since both are rough.
constexpr double kVarianceRatio = 2;
// A pair that is clean already has little to gain. It is also where periodic sources lie, whose
// errors are alike from block to block, and so hide from the scatter.
constexpr double kCleanVariance = 3e-5;
constexpr double kCleanVarianceRatio = 8;
// In standard deviations of the plain estimate, which can be ten times too small.
constexpr double kContradiction = 30;
// In nats: more than two fits of one density differ by.
constexpr double kEntropyMargin = 0.01;
// In nats: the information between two outputs whose correlation is 0.4.
constexpr double kCorrelationMargin = 0.09;

struct Pair {
  /// The amount of one refined source in the other, plain one.
  double share;
  double plain_variance, variance;
  bool nearly_gaussian;
  /// Whether refining raised the entropy of the source that holds the share.
  bool blurs_density;
};

double kept_fraction(const Pair& pair) {
  const bool local = pair.share < (pair.nearly_gaussian ? kLocalGaussianShare : kLocalShare);
  const double ratio = pair.plain_variance < kCleanVariance ? kCleanVarianceRatio : kVarianceRatio;
  if (local && ratio * pair.variance > pair.plain_variance) return 1;
  // Sources that share a frequency become more predictable when it is moved from one to the other.
  // That leads further than the plain estimate can be wrong, and shows in the density.
  if (pair.blurs_density && pair.share > kContradiction * std::sqrt(pair.plain_variance)) return 1;
  // Go only so far that the result is the nearer of the two to any truth within one standard
  // deviation of the refined estimate.
  const double deviation = std::sqrt(pair.variance);
  return pair.share > deviation ? std::max(2 * deviation / pair.share - 1, 0.0) : 1;
}

/// Sources joined by large shares take those from one estimate together: half of a rotation would
/// make two outputs alike. Each share votes with its power.
void settle_groups(const Eigen::ArrayXXd& sizes, Eigen::ArrayXXd& kept) {
  const Index n = sizes.rows();
  Eigen::ArrayXXd votes = (sizes < kLocalShare).select(0, sizes.square());
  votes.matrix().diagonal().setZero();
  std::vector<bool> seen(n);
  for (Index first = 0; first < n; ++first) {
    if (seen[first]) continue;
    seen[first] = true;
    std::vector<Index> group = {first};
    for (std::size_t k = 0; k < group.size(); ++k) {
      for (Index j = 0; j < n; ++j) {
        if (seen[j] || votes(group[k], j) + votes(j, group[k]) == 0) continue;
        seen[j] = true;
        group.push_back(j);
      }
    }
    if (group.size() == 1) continue;
    const Eigen::ArrayXXd own = votes(group, group);
    const bool plain_wins = 2 * (own * kept(group, group)).sum() > own.sum();
    if (plain_wins) {
      kept(group, Eigen::placeholders::all) = 1;
    } else {
      kept(group, group) = Eigen::MatrixXd::Identity(own.rows(), own.cols()).array();
    }
  }
}

}  // namespace

template <class Scalar>
Matrix<Scalar> safeguarded(const Estimate<Scalar>& plain, const Estimate<Scalar>& refined) {
  const Index n = plain.unmixing.rows();
  Matrix<Scalar> shares = multiply(plain.unmixing, inverse(refined.unmixing));
  shares.rowwise().normalize();
  const std::vector<Index> match = best_assignment(shares.cwiseAbs2().transpose());
  shares = shares(match, Eigen::placeholders::all).eval();
  const Eigen::ArrayXXd sizes = shares.cwiseAbs();

  const double gaussian_entropy = kIsComplex<Scalar> ? 1 + std::log(std::numbers::pi)
                                                     : (1 + std::log(2 * std::numbers::pi)) / 2;
  Eigen::ArrayXXd kept = Eigen::ArrayXXd::Ones(n, n);
  for (Index i = 0; i < n; ++i) {
    const bool blurs_density = refined.entropies(i) > plain.entropies(match[i]) + kEntropyMargin;
    for (Index j = 0; j < n; ++j) {
      if (i == j) continue;
      kept(i, j) = kept_fraction(
          {sizes(i, j), plain.variances(match[i], match[j]), refined.variances(i, j),
           std::min(refined.entropies(i), refined.entropies(j)) > gaussian_entropy - kEntropyMargin,
           blurs_density});
    }
  }
  settle_groups(sizes, kept);
  const Matrix<Scalar> mixed =
      multiply<Scalar>(shares.array() * kept, refined.unmixing).rowwise().normalized();
  // Where the sources are far from independent, shares cancel one another, and cannot be chosen
  // singly. The outputs then come out more correlated than those of either estimate.
  // A biased estimate is no yardstick for that.
  double least = log_abs_det(plain.unmixing);
  if (!refined.is_biased) least = std::min(least, log_abs_det(refined.unmixing));
  return log_abs_det(mixed) > least - kCorrelationMargin ? mixed : plain.unmixing;
}

template Matrix<double> safeguarded(const Estimate<double>&, const Estimate<double>&);
template Matrix<Complex> safeguarded(const Estimate<Complex>&, const Estimate<Complex>&);

}  // namespace unbraid
