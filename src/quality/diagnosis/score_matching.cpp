#include "quality/diagnosis/score_matching.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

constexpr Index kIntervals = SquashedScore::kIntervals;
constexpr int kKnotCounts[] = {5, 10, 20, 36};
// The two folds take turns in this many stretches, so that memory does not leak between them.
constexpr Index kStretches = 16;
constexpr double kSamplesPerKnot = 12;
constexpr double kLuckCost = 12;

// The samples of one fold in one interval, stood in for by their mean.
struct Clump {
  double count;
  double value;
  double place;
  /// d place / d value.
  double stretch;
};

struct Histogram {
  float width = 1;
  double total = 0;
  /// Ascending.
  std::array<std::vector<Clump>, 2> folds;
  std::array<double, kIntervals> counts{};
};

Histogram histogram(const Eigen::Ref<const Eigen::ArrayXf>& y) {
  Histogram result{.width = std::max(2 * y.abs().mean(), 1e-4F),
                   .total = static_cast<double>(y.size()),
                   .folds = {}};
  const Eigen::ArrayXi intervals = SquashedScore::place(y, result.width).cast<int>();
  Eigen::Array<float, 2, 2 * kIntervals> sums = decltype(sums)::Zero();
  for (Index stretch = 0; stretch < kStretches; ++stretch) {
    for (Index t = stretch * y.size() / kStretches; t < (stretch + 1) * y.size() / kStretches;
         ++t) {
      const Index column = stretch % 2 * kIntervals + intervals(t);
      sums(0, column) += 1;
      sums(1, column) += y(t);
    }
  }
  for (Index column = 0; column < sums.cols(); ++column) {
    const float count = sums(0, column);
    if (count == 0) continue;
    const float value = sums(1, column) / count;
    const double reach = std::abs(value) + result.width;
    result.folds[column / kIntervals].push_back(
        {count, value, SquashedScore::place(value, result.width),
         0.5 * kIntervals * result.width / (reach * reach)});
    result.counts[column % kIntervals] += count;
  }
  return result;
}

// Interval ends at quantiles evenly spaced in logit, which reaches the edges and the tails.
std::vector<Index> place_knots(const Histogram& data, int count, bool is_radial) {
  const double reach = std::min(std::log(1 + data.total / 8), 2.2 + count / 6.0);
  std::vector<Index> knots;
  if (is_radial) knots.push_back(kIntervals / 2);
  Index interval = 0;
  double below = 0;
  double last_rank = -kSamplesPerKnot;
  for (int k = 0; k < count; ++k) {
    const double rank = data.total / (1 + std::exp(reach * (1 - 2.0 * k / (count - 1))));
    while (below + data.counts[interval] < rank) below += data.counts[interval++];
    const Index knot = interval + (rank - below > data.counts[interval] / 2 ? 1 : 0);
    if (rank < last_rank + kSamplesPerKnot || (!knots.empty() && knot <= knots.back())) continue;
    knots.push_back(knot);
    last_rank = rank;
  }
  return knots;
}

// The loss is cᵀ gram c − 2 cᵀ slopes, in the hat functions of the knots and, last, y itself.
struct NormalEquations {
  Eigen::MatrixXd gram;
  Eigen::VectorXd slopes;
  /// The variance of each of `slopes`.
  Eigen::VectorXd noise;

  [[nodiscard]] double loss(const Eigen::VectorXd& c) const { return c.dot(gram * c - 2 * slopes); }
};

// In the plane, the divergence of ψ(r) y / r is ψ′ + ψ / r.
NormalEquations equations(const std::vector<Clump>& clumps, const std::vector<Index>& knots,
                          bool is_radial) {
  const Index m = std::ssize(knots);
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(m + 1, m + 1);
  Eigen::VectorXd slopes = Eigen::VectorXd::Zero(m + 1);
  Eigen::VectorXd noise = Eigen::VectorXd::Zero(m + 1);
  Index next = 0;
  for (const auto& [count, value, place, stretch] : clumps) {
    while (next < m && static_cast<double>(knots[next]) <= place) ++next;
    const Index low = std::max<Index>(next - 1, 0);
    const Index high = std::min(next, m - 1);
    const double rate = low == high ? 0 : 1 / static_cast<double>(knots[high] - knots[low]);
    const double up = (place - static_cast<double>(knots[low])) * rate;
    const double down = 1 - up;
    const double bend = is_radial && value > 0 ? 1 / value : 0;
    // The samples spread over their interval; without that, close knots could zigzag for free.
    const double spread = rate * rate / 12;
    gram(low, low) += count * (down * down + spread);
    gram(high, low) += count * (up * down - spread);
    gram(high, high) += count * (up * up + spread);
    gram(m, low) += count * value * down;
    gram(m, high) += count * value * up;
    gram(m, m) += count * value * value;
    slopes(low) += count * (bend * down - rate * stretch);
    slopes(high) += count * (bend * up + rate * stretch);
    for (const Index k : {low, high}) noise(k) += count * (rate * stretch) * (rate * stretch);
    slopes(m) += count * (is_radial ? 2 : 1);
  }
  if (is_radial) {
    // ψ(0) = 0.
    gram.col(0).setZero();
    slopes(0) = noise(0) = 0;
  }
  return {gram.selfadjointView<Eigen::Lower>(), slopes, noise};
}

// The ridge bounds the score where equal values leave a hat with no spread to measure.
Eigen::VectorXd solved(NormalEquations system, const Histogram& data) {
  system.gram.diagonal() *= 1 + 1e-4;
  system.gram.diagonal().head(system.slopes.size() - 1).array() += 0.1;
  system.gram.diagonal().tail(1).array() += 1e-6 * data.total * data.width * data.width;
  return solve<double>(system.gram, system.slopes);
}

SquashedScore tabulated(const Eigen::VectorXd& c, const std::vector<Index>& knots, float width) {
  SquashedScore score{.width = width, .linear = c(c.size() - 1)};
  score.values.setConstant(c(0));
  for (Index k = 1; k < std::ssize(knots); ++k) {
    score.values.tail(kIntervals + 1 - knots[k]).setConstant(c(k));
    score.values.segment(knots[k - 1], knots[k] - knots[k - 1] + 1).setLinSpaced(c(k - 1), c(k));
  }
  return score;
}

struct LineFit {
  SquashedScore score;
  double held_out_loss = std::numeric_limits<double>::infinity();
};

LineFit fit_line(const Eigen::Ref<const Eigen::ArrayXf>& y, bool is_radial) {
  const Histogram data = histogram(y);
  LineFit best;
  int misses = 0;
  for (const int count : kKnotCounts) {
    const std::vector<Index> knots = place_knots(data, count, is_radial);
    const NormalEquations even = equations(data.folds[0], knots, is_radial);
    const NormalEquations odd = equations(data.folds[1], knots, is_radial);
    const NormalEquations both{even.gram + odd.gram, even.slopes + odd.slopes,
                               even.noise + odd.noise};
    // Close knots make the held-out loss itself noisy, and information found by luck would make a
    // blend look clean. So they must also repay what they would gain from noise.
    const Eigen::VectorXd luck = both.noise.array() / (both.gram.diagonal().array() + 1);
    const double loss = even.loss(solved(odd, data)) + odd.loss(solved(even, data)) + luck.sum() +
                        kLuckCost * luck.norm();
    // One miss can be a matter of where the knots fell.
    if (loss >= best.held_out_loss && ++misses == 2) break;
    if (loss >= best.held_out_loss) continue;
    const Eigen::VectorXd c = solved(both, data);
    best.score = tabulated(c, knots, data.width);
    best.held_out_loss = loss;
  }
  return best;
}

}  // namespace

std::vector<SquashedScore> match_score(const Eigen::Ref<const SignalRows>& rows) {
  const LineFit first = fit_line(rows.row(0).transpose().array(), false);
  if (rows.rows() == 1) return {first.score};
  const LineFit second = fit_line(rows.row(1).transpose().array(), false);
  const Eigen::ArrayXf modulus =
      (rows.row(0).array().square() + rows.row(1).array().square()).sqrt();
  const LineFit radial = fit_line(modulus, true);
  if (radial.held_out_loss < first.held_out_loss + second.held_out_loss) return {radial.score};
  return {first.score, second.score};
}

}  // namespace unbraid
