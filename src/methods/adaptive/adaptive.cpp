// Rounds alternate between fitting each source's density and a few steps of L-BFGS on the
// likelihood, on subsamples of growing size.
//
// Gains are measured in units of the sampling noise: at the true W, the n (n − 1) free entries can
// still lower the mean loss by n (n − 1) / 2T, by chance alone.
#include "methods/adaptive/adaptive.hpp"

#include <limits>
#include <numeric>

#include "independence/pair_search.hpp"
#include "methods/adaptive/annealing.hpp"
#include "methods/adaptive/sensor_noise.hpp"
#include "methods/adaptive/source_models.hpp"
#include "methods/likelihood.hpp"
#include "methods/sample_ladder.hpp"
#include "methods/start.hpp"
#include "numeric/dense.hpp"
#include "passes/scalar_rows.hpp"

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
// A recording is long from this many times its largest subsample.
constexpr double kLong = 8;
// Where the model holds, the preconditioner is exact at the optimum and a fit takes few steps. One
// that takes this many is among many optima, and is annealed.
constexpr int kPatience = 60;
// Up to here the pair search finds the way out of a wrong optimum.
constexpr Index kMostWithoutAnnealing = 16;
constexpr double kChanceMargin = 3;

template <class Scalar>
class AdaptiveFit {
 public:
  explicit AdaptiveFit(const Problem<Scalar>& problem)
      : n_(problem.samples.n_signals()),
        seed_(problem.options.random_state),
        all_(problem.samples),
        ladder_(problem.samples, fewest_samples(n_), seed_),
        has_start_(problem.start.size() > 0),
        start_(has_start_ ? problem.start : higher_order_start<Scalar>(ladder_.rung(), seed_)),
        models_(n_, kIsComplex<Scalar>),
        solver_([this](const Matrix<Scalar>& point,
                       bool with_curvature) { return evaluate(point, with_curvature); },
                (Matrix<Scalar>(n_, n_ + 1) << start_, Vector<Scalar>::Zero(n_)).finished(),
                {.geometry = Geometry::unit_rows,
                 .memory = 20,
                 .floor = 0.03,
                 .curvature_period = kMostStepsPerRound + 1}) {}

  Solution<Scalar> run(int max_iter, double tol) {
    if (!has_start_) solver_.move_to(multiply(search(start_), start_));
    may_anneal_ = !has_start_ && n_ > kMostWithoutAnnealing && tol <= kDefaultTol &&
                  max_iter / 2 > kPatience + kAnnealingRounds;
    settle(max_iter / 2);
    climb(max_iter, tol);
    if (is_out_of_patience() && summary_.stop_reason == StopReason::max_iter) {
      may_anneal_ = false;
      search_widely(max_iter / 2);
      climb(max_iter, tol);
    }
    return {solver_.unmixing(), std::move(summary_)};
  }

 private:
  [[nodiscard]] bool is_out_of_patience() const {
    return may_anneal_ && summary_.n_iter() >= kPatience;
  }

  /// Finds an optimum on the present rung.
  void settle(int last_iteration) {
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      descend(last_iteration, kBlurredTol, true);
      descend(last_iteration, kEarlyTol);
      if (summary_.n_iter() >= last_iteration || is_out_of_patience() || !escape()) break;
    }
  }

  /// Follows that optimum up to all the data.
  void climb(int max_iter, double tol) {
    double subsample_noise = 0;
    while (!ladder_.at_top() && !is_out_of_patience()) {
      subsample_noise = noise();
      ladder_.climb();
      if (!ladder_.at_top()) descend(max_iter / 2, kEarlyTol);
    }
    // On very long recordings the noise is worth so few nats that a coarser share of it will do.
    const double slack = std::clamp(kNatsPerSource * static_cast<double>(n_) / noise(), 1.0, 30.0);
    const bool is_long = tol >= kDefaultTol && subsample_noise >= kLong * noise();
    foreseen_gain_ = is_long ? subsample_noise : 0;
    summary_.stop_reason = descend(max_iter, tol * slack);
    foreseen_gain_ = 0;
  }

  /// Anneals and settles, and stays there unless the description is then clearly longer.
  void search_widely(int last_iteration) {
    while (!ladder_.at_top() && ladder_.rung().size() < kAnnealedSamples * n_) ladder_.climb();
    const Matrix<Scalar> before = solver_.unmixing();
    const double length = refit(false);
    solver_.move_to(anneal(all_, before, seed_, summary_));
    settle(last_iteration);
    // The first point has had more steps in which to fit chance features.
    if (refit(false) > length + kChanceMargin * noise()) solver_.move_to(before);
  }

  /// A point is W and a last column, the offset b in y = W z + b. A sharp density would otherwise
  /// have other sources mixed in, merely to shift its samples onto its peak.
  Evaluation<Scalar> evaluate(const Matrix<Scalar>& point, bool with_curvature) {
    constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
    std::vector<Score> scores = models_.scores();
    const auto* offsets = reinterpret_cast<const double*>(&point(0, n_));
    for (Index r = 0; r < kParts * n_; ++r) {
      if (!scores[r].grid.radial) scores[r].grid.centre -= offsets[r];
    }

    const Matrix<Scalar> w = point.leftCols(n_);
    ScoreMoments moments = score_moments(ladder_.for_pass().projected(w), scores, with_curvature);
    sensor_noise_.discount(moments, on_rows(w));
    Evaluation<Scalar> found = likelihood(moments, w);
    found.gradient.conservativeResize(n_, n_ + 1);
    found.gradient.col(n_) = by_channel<Scalar>(moments.score) / kParts;
    if (with_curvature) {
      found.curvature.conservativeResize(n_, n_ + 1);
      found.curvature.col(n_) = by_channel<Scalar>(moments.slope) / kParts;
    }
    return found;
  }

  /// The turn that real outputs need to be more independent in pairs, or complex ones to lie on
  /// the axes.
  [[nodiscard]] Matrix<Scalar> search(const Matrix<Scalar>& w) const {
    if constexpr (kIsComplex<Scalar>) {
      return aligning_phases(ladder_.rung().projected(w), seed_).asDiagonal();
    } else {
      const Samples y = ladder_.rung().projected(w);
      Eigen::MatrixXd turn = search_pairs(y, kSearchSamples, seed_);
      if (turn.isIdentity()) return turn;
      // In a peaked source the search sees only the noise.
      SourceModels models(n_, false);
      models.refit(y, true);
      std::vector<Index> rows(n_);
      std::ranges::iota(rows, 0);
      if (std::erase_if(rows, [&](Index i) { return models.is_peaked(i); }) == 0) return turn;
      turn.setIdentity();
      if (rows.size() < 2) return turn;
      const Eigen::MatrixXd searched = w(rows, Eigen::placeholders::all);
      turn(rows, rows) = search_pairs(ladder_.rung().projected(searched), kSearchSamples, seed_);
      return turn;
    }
  }

  /// Leaves a wrong optimum, if there are signs of one. Says whether it did.
  bool escape() {
    const Matrix<Scalar> w = solver_.unmixing();
    const Matrix<Scalar> turn = search(w);
    const bool is_stuck = !kIsComplex<Scalar> && turn.diagonal().real().minCoeff() <= 0.95;
    if (is_stuck || kIsComplex<Scalar>) solver_.move_to(multiply(turn, w));
    return is_stuck;
  }

  [[nodiscard]] double noise() const { return chance_gain(ladder_.rung()); }

  /// Whether a long recording's first round only removed the subsample's noise, and at Newton's
  /// pace. The next step then needs no pass to check it, and the densities no second fit.
  [[nodiscard]] bool went_as_foreseen(double gain) const {
    return gain < 2 * foreseen_gain_ && solver_.expected_gain() < 0.03 * gain;
  }

  /// Fits the densities and the noise to the present outputs. Returns the description length.
  double refit(bool blurred) {
    const Matrix<Scalar> w = solver_.unmixing();
    const double entropy = models_.refit(ladder_.for_pass().projected(w), blurred);
    if (blurred) models_.stiffen_tails();
    // A long recording's subsample has measured the noise well enough.
    if (foreseen_gain_ == 0) sensor_noise_ = {ladder_.rung(), on_rows(w), models_};
    return entropy - log_abs_det(w) - sensor_noise_.saving();
  }

  /// Rounds on the present rung, until one gains less than `tol` times the noise.
  StopReason descend(int last_iteration, double tol, bool blurred = false) {
    const double noise = this->noise();
    double best = std::numeric_limits<double>::infinity();
    int stalls = 0;
    for (int round = 0; summary_.n_iter() < last_iteration && !is_out_of_patience(); ++round) {
      const double entropy = refit(blurred);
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
      if (round == 0 && went_as_foreseen(first_loss - solver_.loss())) {
        const Matrix<Scalar> w = solver_.unmixing();
        solver_.move_to(w + multiply<Scalar>(solver_.direction().leftCols(n_), w));
        return StopReason::noise_floor;
      }
      // Refitting moves the knots, and so the optimum, a little each time: that is no progress.
      if (entropy > best - tol * noise) ++stalls;
      best = std::min(best, entropy);
      if (gain < tol || stalls == 2) return StopReason::noise_floor;
    }
    return StopReason::max_iter;
  }

  Index n_;
  std::uint64_t seed_;
  const Samples& all_;
  SampleLadder ladder_;
  bool has_start_;
  Matrix<Scalar> start_;
  SourceModels models_;
  SensorNoise sensor_noise_;
  RelativeLbfgs<Scalar> solver_;
  FitSummary summary_;
  double foreseen_gain_ = 0;
  bool may_anneal_ = false;
};

}  // namespace

template <class Scalar>
Solution<Scalar> adaptive(const Problem<Scalar>& problem) {
  const int max_iter = problem.options.max_iter.value_or(kDefaultMaxIter);
  const double tol = problem.options.tol.value_or(kDefaultTol);
  return AdaptiveFit<Scalar>(problem).run(max_iter, tol);
}

template Solution<double> adaptive(const Problem<double>&);
template Solution<Complex> adaptive(const Problem<Complex>&);

}  // namespace unbraid
