#include "quality/diagnosis/newton_step.hpp"

#include <algorithm>

#include "numeric/quantile.hpp"

namespace unbraid {
namespace {

using Eigen::ArrayXXd;

// Sources that are loud together have less curvature than independent ones. For nearly Gaussian
// ones it is believed down to this share, below which it is mostly noise.
constexpr double kLeastCurvature = 0.1;

// The largest hundredth over the largest tenth: 2 for a Laplace density, 10 for a Cauchy one.
constexpr double kHeavyRise = 5;
// E[ψ′] of a sharp density: 1 for a Gaussian one, 2 for Laplace's.
constexpr double kSharpSlope = 8;

// The signals that have most of their power in a few peaks.
std::vector<Index> heavy_tailed(const SignalRows& held, Index parts) {
  std::vector<Index> signals;
  const auto some = Eigen::seq(0, held.cols() - 1, (held.cols() / 1024 + 1) | 1);
  for (Index r = 0; r < held.rows(); r += parts) {
    Eigen::ArrayXd values = held(r, some).cast<double>();
    // About the median, since the peaks carry the mean away.
    values = (values - quantile(auto(values), 0.5)).abs();
    const double tenth = quantile(values, 0.9);
    if (quantile(values, 0.99) > kHeavyRise * tenth) signals.push_back(r / parts);
  }
  return signals;
}

// Σ φ_i y_j. A sharp score may see only sensor noise, and takes its correlation for leakage. So
// y_j gives way to y_j − ψ_j / E[ψ′_j], in which that noise cancels, where both are sharp.
Eigen::MatrixXd denoised_products(const ScoreProducts& sums, const Eigen::VectorXd& slopes) {
  const Eigen::VectorXd sharp = (slopes.array() > kSharpSlope).cast<double>();
  return sums.products - sharp.asDiagonal() * sums.score_squares *
                             sharp.cwiseQuotient(slopes.cwiseMax(1)).asDiagonal();
}

// From a matrix over rows to one over signals. Part 0 belongs to Re E_ij, part 1 to Im E_ij.
ArrayXXd by_signal(const Eigen::MatrixXd& rows, Index parts, Index part, double sign) {
  if (parts == 1) return rows;
  const Index n = rows.rows() / 2;
  const auto pick = [&](Index i, Index j) {
    return rows(Eigen::seqN(i, n, 2), Eigen::seqN(j, n, 2)).array();
  };
  if (part == 0) return pick(0, 0) + pick(1, 1);
  return pick(1, 0) + sign * pick(0, 1);
}

// Each pair's two equations g_ij = H_ij E_ij ± P_i E_ji, solved for E_ij. The minus is for the
// imaginary parts, and P_i = E[φ_i conj(y_i)].
class PairSolver {
 public:
  PairSolver(const ScoreProducts& total, const ScoreSet& scores, const std::vector<Index>& heavy,
             Index part)
      : parts_(total.products.rows() / std::ssize(scores.signals)), part_(part) {
    const auto curvature = [&](const Eigen::MatrixXd& sums) -> ArrayXXd {
      return by_signal(sums / total.count, parts_, part, 1) * scores.filtered_variances.array();
    };
    const ArrayXXd independent = curvature(total.slopes * total.squares.transpose() / total.count);
    // A shift of output i would only move its score along. That matters in a pause that all share.
    const Eigen::MatrixXd shifts =
        total.slopes.cwiseMax(1).cwiseInverse().asDiagonal() * total.tilts.cwiseAbs2();
    ArrayXXd h = curvature(total.curvatures - shifts);
    // Shared loudness lowers all of a row. Where one entry is as for independent sources, a
    // negative one is only noise.
    ArrayXXd margins = h - independent / 2;
    margins.matrix().diagonal().setZero();
    for (Index i = 0; i < h.rows(); ++i) {
      if (margins.row(i).maxCoeff() <= 0) continue;
      h.row(i) = (h.row(i) < 0).select(kLeastCurvature * independent.row(i), h.row(i));
    }
    h = h.max(independent.min(1.0) / 2);
    // Against a heavy tail the sum is ψ′ at a few peaks, and can have any sign.
    for (const Index j : heavy) h.col(j) = h.col(j).max(independent.col(j) / 2);
    const Eigen::VectorXd own =
        by_signal(total.products / total.count, parts_, 0, -1).matrix().diagonal();
    const ArrayXXd coupling = own * own.transpose();
    const ArrayXXd determinant =
        (h * h.transpose() - coupling)
            .max(kLeastCurvature *
                 (independent * independent.transpose() - coupling).min(coupling.abs()))
            .max(1e-6);
    direct_ = h.transpose() / determinant;
    crossed_ = determinant.inverse().colwise() * (part == 0 ? -own : own).array();
  }

  [[nodiscard]] ArrayXXd step(const Eigen::MatrixXd& products) const {
    const ArrayXXd g = by_signal(products, parts_, part_, -1);
    return direct_ * g + crossed_ * g.transpose();
  }

 private:
  Index parts_;
  Index part_;
  ArrayXXd direct_;
  ArrayXXd crossed_;
};

void add(ScoreProducts& total, const ScoreProducts& block) {
  total.count += block.count;
  total.products += block.products;
  total.score_squares += block.score_squares;
  total.scores += block.scores;
  total.values += block.values;
  total.curvatures += block.curvatures;
  total.tilts += block.tilts;
  total.slopes += block.slopes;
  total.squares += block.squares;
}

void scale(ScoreProducts& sums, double factor) {
  sums.count *= factor;
  for (auto* matrix : {&sums.products, &sums.score_squares, &sums.curvatures, &sums.tilts})
    *matrix *= factor;
  for (auto* vector : {&sums.scores, &sums.values, &sums.slopes, &sums.squares}) *vector *= factor;
}

// Many signals need fewer blocks, since each one's leakage is a sum over many pairs.
std::vector<ScoreProducts> held_blocks(const Outputs& outputs, const ScoreSet& scores) {
  constexpr Index kFewest = 8;
  const SignalRows& held = outputs.held;
  const Index history = history_of(scores.signals);
  const Index length = held.cols() - history;
  const Index count = std::clamp<Index>(std::min(length / 64, 1024 / held.rows()), kFewest, 32);
  std::vector<ScoreProducts> blocks(count);
  const auto sum_block = [&](Index b) {
    const Index first = b * length / count;
    const Span span{first, history + (b + 1) * length / count};
    Execution one_thread(1);
    const Samples block(held.middleCols(first, span.end - first), outputs.all.is_complex(),
                        one_thread, outputs.timeline.within({&span, 1}));
    blocks[b] = score_products(block, scores.signals, true);
    // A timeline's weights have a mean of 1 in each block.
    if (outputs.timeline.weights.size() > 0)
      scale(blocks[b], outputs.timeline.weights.segment(first, span.end - first).mean());
  };
  Execution& execution = outputs.all.execution();
  const double flops = static_cast<double>(held.size() * (4 * held.rows() + 200));
  const Index wave = flops > 1e10 ? execution.n_threads() : count;
  for (Index first = 0; first < count; first += wave) {
    execution.for_each(std::min(wave, count - first), flops,
                       [&](Index b) { sum_block(first + b); });
    execution.poll();
  }
  return blocks;
}

}  // namespace

NewtonStep newton_step(const Outputs& outputs, const ScoreSet& scores) {
  const Index n = outputs.all.n_signals();
  const std::vector<ScoreProducts> blocks = held_blocks(outputs, scores);
  const Index n_blocks = std::ssize(blocks);
  ScoreProducts total = blocks[0];
  for (Index b = 1; b < n_blocks; ++b) add(total, blocks[b]);

  const bool is_whole = outputs.held.cols() == outputs.all.size();
  const ScoreProducts whole = is_whole ? total : score_products(outputs.all, scores.signals, false);
  const Eigen::VectorXd slopes = total.slopes / total.count;
  const Eigen::MatrixXd gradient =
      (denoised_products(whole, slopes) - whole.scores * whole.values.transpose() / whole.count) /
      whole.count;
  const Eigen::MatrixXd mean_products = denoised_products(total, slopes) / total.count;
  const std::vector<Index> heavy = heavy_tailed(outputs.held, outputs.all.rows() / n);

  NewtonStep result{Eigen::MatrixXd::Zero(n, n), Eigen::MatrixXd::Zero(n, n)};
  const double unbiased = static_cast<double>(n_blocks) / static_cast<double>(n_blocks - 1);
  for (Index part = 0; part < outputs.all.rows() / n; ++part) {
    const PairSolver solver(total, scores, heavy, part);
    result.squared_step.array() += solver.step(gradient).square();
    for (const ScoreProducts& block : blocks) {
      const Eigen::MatrixXd deviation =
          denoised_products(block, slopes) - block.count * mean_products;
      result.variance.array() +=
          solver.step(deviation).square() * (unbiased / (total.count * whole.count));
      outputs.all.execution().poll();
    }
  }
  // Power that only the other samples have adds to the curvature, and to an output's own source.
  const Eigen::VectorXd shares = outputs.powers.cwiseInverse();
  result.squared_step = shares.asDiagonal() * result.squared_step * shares.asDiagonal();
  result.variance = shares.asDiagonal() * result.variance;
  result.squared_step.diagonal().setZero();
  result.variance.diagonal().setZero();
  return result;
}

}  // namespace unbraid
