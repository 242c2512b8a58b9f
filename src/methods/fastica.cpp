// One step takes each row v of W, with y = v z and ψ the contrast's derivative, to
//   E[ψ zᴴ] − E[∂ψ/∂y] v − E[∂ψ/∂ȳ] v̄ E[z̄ zᴴ],
// and then makes the rows orthonormal again. The last term is 0 for real signals. A complex
// contrast is the real one of |y|.
#include "methods/fastica.hpp"

#include <cmath>
#include <utility>

#include "methods/peak_start.hpp"
#include "methods/sample_ladder.hpp"
#include "methods/start.hpp"
#include "numeric/dense.hpp"
#include "numeric/require.hpp"
#include "passes/sums/covariance.hpp"
#include "passes/sums/one_unit.hpp"
#include "passes/sums/score.hpp"

namespace unbraid {
namespace {

constexpr int kDefaultMaxIter = 500;
constexpr int kStartSteps = 20;
constexpr double kDefaultTol = 1e-4;
// A straggler's change is at least this share of the largest.
constexpr double kStragglerShare = 0.02;
constexpr double kShortStep = 0.02;
// With fewer signals, a step costs mostly the reading of the samples.
constexpr Index kFewestForStragglers = 48;
constexpr Index kGuessSamples = 256;

Score score_of(const FastIcaOptions& options) {
  constexpr ScoreShape kShapes[] = {ScoreShape::tanh, ScoreShape::gauss, ScoreShape::cube};
  const ScoreShape shape = kShapes[static_cast<int>(options.fun)];
  return {.shape = shape, .alpha = shape == ScoreShape::tanh ? options.alpha : 1};
}

/// The rows of W that still move, and the fixed-point step on them.
template <class Scalar>
class FixedPoint {
 public:
  FixedPoint(Matrix<Scalar> w, const FastIcaOptions& options)
      : w_(std::move(w)), options_(options), linear_(Eigen::VectorXd::Zero(w_.rows())) {}

  [[nodiscard]] const Matrix<Scalar>& unmixing() const { return w_; }
  [[nodiscard]] Index n_moving() const { return w_.rows() - n_fixed_; }
  /// 1 − |cos| of the angle that each moving row turned through in the last step.
  [[nodiscard]] const Eigen::VectorXd& changes() const { return changes_; }
  [[nodiscard]] double contrast() const { return contrast_; }
  void fix_rows(Index count) { n_fixed_ += count; }

  /// Call when the samples change.
  void prepare(const Samples& samples) {
    if constexpr (kIsComplex<Scalar>) {
      pseudo_covariance_ = plain_moments(moments(samples, Precision::float32).second);
    }
  }

  /// Guesses the linear part of ψ for the first step, which would otherwise lose a start from
  /// peaks.
  void guess_linear_part(const Samples& samples) {
    if (w_.rows() < kFewestForPeaks) return;
    const Samples few = samples.slice(0, std::min(samples.size(), kGuessSamples));
    linear_.setConstant(-score_moments(few.projected(w_), scores()).slope.mean());
  }

  /// A subsample is not quite white, which would swamp a weak contrast. Taking the linear part out
  /// of ψ cancels that; it changes nothing on white samples.
  void step(const Samples& samples) {
    const Index n = n_moving();
    const Matrix<Scalar> moving = w_.bottomRows(n);
    const ScoreMoments found = score_moments(samples.projected(moving), scores());
    Matrix<Scalar> update;
    Eigen::VectorXd slope;
    if constexpr (kIsComplex<Scalar>) {
      const auto parts = found.slope.reshaped(2, n);
      slope = parts.colwise().mean();
      Vector<Complex> conjugate_slope(n);
      conjugate_slope.real() = (parts.row(0) - parts.row(1)) / 2;
      conjugate_slope.imag() = found.twist.reshaped(2, n).row(0);
      const Matrix<Complex> pseudo =
          multiply<Complex>(multiply(moving, pseudo_covariance_), moving.transpose());
      update = hermitian_moments(found.cross) - conjugate_slope.asDiagonal() * pseudo.conjugate();
    } else {
      slope = found.slope;
      update = found.cross;
    }
    update.diagonal() -= slope;
    contrast_ = found.loss.sum() - linear_.tail(n).sum() / 2;
    linear_.tail(n) -= slope;

    const Matrix<Scalar> turn = options_.algorithm == FastIcaOptions::Algorithm::symmetric
                                    ? orthonormalise_rows(update)
                                    : complete_basis<Scalar>(update.adjoint()).adjoint();
    changes_ = 1 - turn.diagonal().array().abs();
    w_.bottomRows(n) = multiply(turn, moving);
    turn_ = turn * turn.diagonal().array().sign().conjugate().matrix().asDiagonal();
  }

  /// Along a flat valley, steps are short and nearly parallel. This repeats such a step twice, with
  /// no pass. Only for symmetric steps, and a full one must follow.
  void extrapolate() {
    if (changes_.maxCoeff() > kShortStep) return;
    // Rows change sign from step to step, so directions are compared in the frame of z.
    const Matrix<Scalar> skew = turn_ - turn_.adjoint();
    const Vector<Scalar> direction =
        multiply<Scalar>(w_.adjoint(), multiply(skew, w_)).reshaped().normalized();
    const Vector<Scalar> last = std::exchange(last_direction_, direction);
    if (last.size() > 0 && std::real(direction.dot(last)) > 0.5)
      w_ = multiply(turn_, multiply(turn_, w_));
  }

  /// Where only a few rows still moved much in the last step, steps those alone, which is cheap.
  /// Only for symmetric steps, and a full one must follow.
  void hurry_stragglers(const Samples& samples, double tol) {
    const double settled = std::max(tol, kStragglerShare * changes_.maxCoeff());
    std::vector<Index> rows;
    for (Index i = 0; i < changes_.size(); ++i) {
      if (changes_(i) > settled) rows.push_back(i);
    }
    const Index count = std::ssize(rows);
    if (w_.rows() < kFewestForStragglers || count < 2 || 2 * count > w_.rows()) return;
    FixedPoint few(w_(rows, Eigen::placeholders::all), options_);
    few.linear_ = linear_(rows);
    few.pseudo_covariance_ = pseudo_covariance_;
    for (Index steps = std::min<Index>(2 * w_.rows() / count, 10); steps > 0; --steps) {
      few.step(samples);
      if (few.changes_.maxCoeff() < settled) break;
    }
    w_(rows, Eigen::placeholders::all) = few.w_;
    linear_(rows) = few.linear_;
  }

 private:
  [[nodiscard]] std::vector<Score> scores() const {
    Score score = score_of(options_);
    score.grid.radial = kIsComplex<Scalar>;
    std::vector<Score> scores;
    for (const double linear : linear_.tail(n_moving())) {
      score.linear = linear;
      scores.insert(scores.end(), kIsComplex<Scalar> ? 2 : 1, score);
    }
    return scores;
  }

  Matrix<Scalar> w_;
  FastIcaOptions options_;
  Index n_fixed_ = 0;
  Eigen::VectorXd linear_;
  Matrix<Scalar> pseudo_covariance_;
  Eigen::VectorXd changes_;
  /// The last step, less its changes of sign.
  Matrix<Scalar> turn_;
  Vector<Scalar> last_direction_;
  double contrast_ = 0;
};

/// Whether the rows' mean turn is within their sampling noise, which is about signals / samples.
bool within_noise(const Eigen::VectorXd& changes, const Samples& samples) {
  return changes.mean() * static_cast<double>(samples.size()) <
         0.05 * static_cast<double>(samples.n_signals());
}

/// A somewhat smaller subsample than usual still beats searching on all the data.
Index lowest_rung(const Samples& samples) {
  const Index usual = fewest_samples(samples.n_signals());
  return std::clamp(samples.size() / 4, usual * 3 / 4, usual);
}

/// The textbook deflation of real signals, in which each row of `w` waits for those before it.
Solution<double> deflate_in_turn(Eigen::MatrixXd w, SampleLadder& ladder, const Score& score,
                                 int max_iter, double tol) {
  FitSummary summary;
  for (Index row = 0; row < w.rows(); ++row) {
    Eigen::VectorXd v = w.row(row).normalized();
    for (int steps = 1;; ++steps) {
      const OneUnitMoments found = one_unit_moments(ladder.for_pass(), v, score);
      Eigen::VectorXd next = found.cross - found.slope * v;
      for (Index before = 0; before < row; ++before) {
        next -= w.row(before).dot(next) * w.row(before).transpose();
      }
      next.normalize();
      const double change = std::abs(1 - std::abs(next.dot(v)));
      v = next;
      record(summary, ladder.rung(), {found.loss, change});
      if (change < tol) break;
      if (steps == max_iter) {
        summary.stop_reason = StopReason::max_iter;
        break;
      }
    }
    w.row(row) = v;
  }
  return {std::move(w), std::move(summary)};
}

}  // namespace

template <class Scalar>
Matrix<Scalar> fastica_start(const Samples& samples, std::uint64_t seed, bool from_peaks) {
  FixedPoint<Scalar> point(from_peaks ? peak_start<Scalar>(samples, seed)
                                      : random_rotation<Scalar>(samples.n_signals(), seed),
                           {});
  if (from_peaks) point.guess_linear_part(samples);
  point.prepare(samples);
  for (int step = 0; step < kStartSteps; ++step) {
    point.step(samples);
    if (step > 0 && within_noise(point.changes(), samples)) break;
  }
  return point.unmixing();
}

template <class Scalar>
Solution<Scalar> fastica(const Problem<Scalar>& problem) {
  const Options& options = problem.options;
  require(options.fastica.alpha >= 0.01 && options.fastica.alpha <= 100, "fastica.alpha is ",
          options.fastica.alpha, "; it must be from 0.01 to 100");
  const int max_iter = options.max_iter.value_or(kDefaultMaxIter);
  const double tol = options.tol.value_or(kDefaultTol);
  const bool deflating = options.fastica.algorithm == FastIcaOptions::Algorithm::deflation;
  const Index n = problem.samples.n_signals();

  // A caller's start is followed step by step on all the data, so that it ends in the optimum that
  // other implementations reach from it. Real recordings have many.
  const bool has_start = problem.start.size() != 0;
  SampleLadder ladder(problem.samples,
                      has_start ? problem.samples.size() : lowest_rung(problem.samples),
                      options.random_state);
  if constexpr (!kIsComplex<Scalar>) {
    if (has_start && deflating) {
      return deflate_in_turn(problem.start, ladder, score_of(options.fastica), max_iter, tol);
    }
  }
  FixedPoint<Scalar> point(has_start ? orthonormalise_rows(problem.start)
                                     : peak_start<Scalar>(ladder.rung(), options.random_state),
                           options.fastica);
  FitSummary summary;
  Index last_size = 0;
  const auto step = [&](const Samples& samples) {
    const bool same_samples = std::exchange(last_size, samples.size()) == samples.size();
    if (same_samples && !has_start && !deflating) {
      point.extrapolate();
      if (!samples.is_streamed()) point.hurry_stragglers(samples, tol);
    }
    point.step(samples);
    record(summary, samples, {point.contrast(), point.changes().maxCoeff()});
  };

  if (!ladder.at_top()) point.guess_linear_part(ladder.rung());
  for (; !ladder.at_top(); ladder.climb()) {
    point.prepare(ladder.rung());
    for (int k = 0; k < 30 && summary.n_iter() < max_iter / 2; ++k) {
      step(ladder.rung());
      if (within_noise(point.changes(), ladder.rung())) break;
    }
  }

  // Deflation moves all rows at once, each kept orthogonal to those before it, and fixes them in
  // order as they settle. Each has `max_iter` steps of its own.
  point.prepare(ladder.rung());
  int steps = summary.n_iter();
  while (point.n_moving() > 0) {
    step(ladder.for_pass());
    Index settled = 0;
    while (settled < point.n_moving() && point.changes()(settled) < tol) ++settled;
    if (!deflating && settled < n) settled = 0;
    if (++steps >= max_iter && settled == 0) {
      summary.stop_reason = StopReason::max_iter;
      settled = deflating ? 1 : n;
    }
    if (settled > 0) steps = 0;
    point.fix_rows(settled);
  }
  return {point.unmixing(), std::move(summary)};
}

template Solution<double> fastica(const Problem<double>&);
template Solution<Complex> fastica(const Problem<Complex>&);
template Matrix<double> fastica_start<double>(const Samples&, std::uint64_t, bool);
template Matrix<Complex> fastica_start<Complex>(const Samples&, std::uint64_t, bool);

}  // namespace unbraid
