// Rounds alternate between fitting each source's density and a few steps of L-BFGS on the
// likelihood, on subsamples of growing size.
//
// Gains are measured in units of the sampling noise: at the true W, the n (n − 1) free entries can
// still lower the mean loss by n (n − 1) / 2T, by chance alone.
#include "methods/adaptive/adaptive.hpp"

#include <limits>

#include "independence/pair_search.hpp"
#include "methods/adaptive/source_models.hpp"
#include "methods/likelihood.hpp"
#include "methods/sample_ladder.hpp"
#include "methods/start.hpp"
#include "numeric/dense.hpp"

namespace unbraid {
namespace {

constexpr int kDefaultMaxIter = 1000;
constexpr double kDefaultTol = 0.01;
constexpr double kEarlyTol = 0.1;
constexpr double kBlurredTol = 0.5;
constexpr double kNatsPerSource = 7e-4;
constexpr int kMostAttempts = 3;
constexpr int kMostStepsPerRound = 10;
constexpr Index kSearchSamples = 3000;

template <class Scalar>
class AdaptiveFit {
 public:
  explicit AdaptiveFit(const Problem<Scalar>& problem)
      : n_(problem.samples.n_signals()),
        seed_(problem.options.random_state),
        ladder_(problem.samples, fewest_samples(n_), seed_),
        models_(n_, kIsComplex<Scalar>),
        solver_([this](const Matrix<Scalar>& point,
                       bool with_curvature) { return evaluate(point, with_curvature); },
                (Matrix<Scalar>(n_, n_ + 1) << (problem.start.size() > 0 ? problem.start : start()),
                 Vector<Scalar>::Zero(n_))
                    .finished(),
                {.geometry = Geometry::unit_rows,
                 .memory = 20,
                 .floor = 0.03,
                 .curvature_period = kMostStepsPerRound + 1}) {}

  Solution<Scalar> run(int max_iter, double tol) {
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      descend(max_iter / 2, kBlurredTol, true);
      descend(max_iter / 2, kEarlyTol);
      if (summary_.n_iter() >= max_iter / 2 || !escape()) break;
    }
    while (!ladder_.at_top()) {
      ladder_.climb();
      if (!ladder_.at_top()) descend(max_iter / 2, kEarlyTol);
    }
    // On very long recordings the noise is worth so few nats that a coarser share of it will do.
    const double slack = std::clamp(kNatsPerSource * static_cast<double>(n_) / noise(), 1.0, 30.0);
    summary_.stop_reason = descend(max_iter, tol * slack);
    return {solver_.unmixing(), std::move(summary_)};
  }

 private:
  /// A point is W and a last column, the offset b in y = W z + b. A sharp density would otherwise
  /// have other sources mixed in, merely to shift its samples onto its peak.
  Evaluation<Scalar> evaluate(const Matrix<Scalar>& point, bool with_curvature) {
    constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
    const auto by_source = [this](const Eigen::VectorXd& by_row) {
      return Eigen::Map<const Vector<Scalar>>(reinterpret_cast<const Scalar*>(by_row.data()), n_);
    };
    std::vector<Score> scores = models_.scores();
    const auto* offsets = reinterpret_cast<const double*>(&point(0, n_));
    for (Index r = 0; r < kParts * n_; ++r) {
      if (!scores[r].grid.radial) scores[r].grid.centre -= offsets[r];
    }

    const Matrix<Scalar> w = point.leftCols(n_);
    const ScoreMoments moments =
        score_moments(ladder_.for_pass().projected(w), scores, with_curvature);
    Evaluation<Scalar> found = likelihood(moments, w);
    found.gradient.conservativeResize(n_, n_ + 1);
    found.gradient.col(n_) = by_source(moments.score) / kParts;
    if (with_curvature) {
      found.curvature.conservativeResize(n_, n_ + 1);
      found.curvature.col(n_) = by_source(moments.slope) / kParts;
    }
    return found;
  }

  [[nodiscard]] Matrix<Scalar> start() const {
    const Samples& z = ladder_.rung();
    const Matrix<Scalar> w = higher_order_start<Scalar>(z, seed_);
    if constexpr (kIsComplex<Scalar>) {
      return aligning_phases(z.projected(w), seed_).asDiagonal() * w;
    } else {
      return multiply(search_pairs(z.projected(w), kSearchSamples, seed_), w);
    }
  }

  /// Leaves a wrong optimum, if there are signs of one. Says whether it moved.
  bool escape() {
    const Matrix<Scalar> w = solver_.unmixing();
    const Samples y = ladder_.rung().projected(w);
    if constexpr (kIsComplex<Scalar>) {
      solver_.move_to(aligning_phases(y, seed_).asDiagonal() * w);
      return false;
    } else {
      const Eigen::MatrixXd turn = search_pairs(y, kSearchSamples, seed_);
      if (turn.diagonal().minCoeff() > 0.95) return false;
      solver_.move_to(multiply(turn, w));
      return true;
    }
  }

  [[nodiscard]] double noise() const {
    return static_cast<double>(std::max<Index>(n_ * (n_ - 1), 1)) / 2 /
           static_cast<double>(ladder_.rung().size());
  }

  /// Rounds on the present rung, until one gains less than `tol` times the noise.
  StopReason descend(int last_iteration, double tol, bool blurred = false) {
    const double noise = this->noise();
    double best = std::numeric_limits<double>::infinity();
    int stalls = 0;
    for (int round = 0; summary_.n_iter() < last_iteration; ++round) {
      const double entropy =
          models_.refit(ladder_.for_pass().projected(solver_.unmixing()), blurred) -
          log_abs_det(solver_.unmixing());
      solver_.zero_parameters();
      solver_.refresh();
      const double first_loss = solver_.loss();
      // Early densities are soon out of date, so early rounds are short.
      const int steps = std::min(4 + 2 * round, kMostStepsPerRound);
      for (int step = 0; step < steps; ++step) {
        if (step + round > 0 && solver_.expected_gain() < 0.1 * tol * noise) break;
        if (step > 0 && solver_.expected_gain() < 0.01 * (first_loss - solver_.loss())) break;
        if (summary_.n_iter() >= last_iteration) return StopReason::max_iter;
        if (!solver_.step()) break;
        record(summary_, ladder_.rung(),
               {entropy + solver_.loss() - first_loss, solver_.expected_gain() / noise});
      }
      const double gain = (first_loss - solver_.loss()) / noise;
      // Refitting moves the knots, and so the optimum, a little each time: that is no progress.
      if (entropy > best - tol * noise) ++stalls;
      best = std::min(best, entropy);
      if (gain < tol || stalls == 2) return StopReason::noise_floor;
    }
    return StopReason::max_iter;
  }

  Index n_;
  std::uint64_t seed_;
  SampleLadder ladder_;
  SourceModels models_;
  RelativeLbfgs<Scalar> solver_;
  FitSummary summary_;
};

}  // namespace

template <class Scalar>
Solution<Scalar> adaptive(const Problem<Scalar>& problem) {
  return AdaptiveFit<Scalar>(problem).run(problem.options.max_iter.value_or(kDefaultMaxIter),
                                          problem.options.tol.value_or(kDefaultTol));
}

template Solution<double> adaptive(const Problem<double>&);
template Solution<Complex> adaptive(const Problem<Complex>&);

}  // namespace unbraid
