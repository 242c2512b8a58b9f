// Rounds alternate between fitting the sources' models and steps of L-BFGS on the likelihood. Long
// data gives the rounds a subsample, and only the last steps see all.
//
// Gains are measured in units of the sampling noise, as in `adaptive`.
#include "methods/unified/unified.hpp"

#include <algorithm>
#include <limits>
#include <numbers>
#include <optional>

#include "methods/adaptive/adaptive.hpp"
#include "methods/unified/second_opinion.hpp"
#include "methods/unified/shared_memory.hpp"
#include "methods/unified/source_families.hpp"
#include "methods/unified/starts.hpp"
#include "numeric/assignment.hpp"
#include "numeric/dense.hpp"
#include "passes/sums/covariance.hpp"

namespace unbraid {
namespace {

constexpr int kDefaultMaxIter = 1000;
constexpr double kDefaultTol = 0.005;
// Fewer show no spectrum.
constexpr Index kFewestSamples = 200;
constexpr Index kFewSources = 16;
constexpr Index kRunLength = 4096;
constexpr Index kHeldPerSignal = 1000;
constexpr int kStepsPerRound = 6;
constexpr int kMostStalls = 3;
// In units of the noise: rounds that gained this much have changed the sources, and one that gains
// this little is near the optimum.
constexpr double kGainToChooseAgain = 20;
constexpr double kNearGain = 0.5;
// The last steps, on all the samples, are dear, and the models are not fitted again for them.
constexpr double kFinalSlack = 10;

/// Runs long enough that few frames are lost between them.
Samples held_runs(const Samples& all, std::uint64_t seed) {
  const Index count = std::max(8 * kRunLength, kHeldPerSignal * all.n_signals());
  return all.subsample(2 * all.size() <= 3 * count ? all.size() : count, seed, kRunLength);
}

class UnifiedFit {
 public:
  UnifiedFit(const Problem<double>& problem, const Samples& held)
      : all_(problem.samples),
        held_(Domains::held(held)),
        z_(held_),
        max_iter_(problem.options.max_iter.value_or(kDefaultMaxIter)),
        tol_(problem.options.tol.value_or(kDefaultTol)),
        n_(held.rows()),
        families_(std::in_place, held_, n_),
        solver_([this](const Eigen::MatrixXd& w,
                       bool with_curvature) { return families_->evaluate(z_, w, with_curvature); },
                Eigen::MatrixXd::Identity(n_, n_),
                {.geometry = Geometry::unit_rows,
                 .memory = 20,
                 .floor = 0.03,
                 .curvature_period = kStepsPerRound + 1}) {}

  /// Moves to `w` if that describes the data in fewer nats than the present point.
  void consider(const Eigen::MatrixXd& w) {
    SourceFamilies families(held_, n_);
    families.choose(w);
    const double length = families.lengths().sum() - log_abs_det(w);
    if (length >= length_) return;
    length_ = length;
    families_.emplace(std::move(families));
    solver_.move_to(w);
  }

  [[nodiscard]] bool are_dependent() const { return families_->are_dependent(); }
  [[nodiscard]] bool uses_time() const { return families_->uses_time(); }
  [[nodiscard]] Eigen::MatrixXd unmixing() const { return solver_.unmixing(); }

  /// Rounds on the held samples, until one gains less than `tol` times the noise.
  void alternate() {
    double best = length_;
    double unchosen_gain = 0;
    for (int round = 1, next_choice = 1, stalls = 0; uses_time(); ++round) {
      const double gain = descend(kStepsPerRound, tol_ / 5);
      if (out_of_iterations_) return;
      unchosen_gain += gain;
      const Eigen::MatrixXd w = solver_.unmixing();
      const bool is_near = gain < std::max(tol_, kNearGain);
      const bool has_changed =
          (is_near || round >= next_choice) && unchosen_gain > kGainToChooseAgain;
      if (!has_changed && (gain <= tol_ || stalls >= kMostStalls)) return;
      if (has_changed) {
        families_->choose(w);
        unchosen_gain = 0;
        next_choice = 4 * round;
      } else {
        families_->refit(w);
      }
      length_ = families_->lengths().sum() - log_abs_det(w);
      // Refitting moves the optimum a little each time: that is no progress.
      stalls = has_changed || length_ < best - tol_ * noise() ? 0 : stalls + 1;
      best = has_changed ? length_ : std::min(best, length_);
    }
  }

  Solution<double> finish() {
    if (held_.samples.size() < all_.size()) {
      const Samples all = all_.is_streamed() ? all_.cached() : all_;
      z_ = {all, {all, held_.frames.hop}};
      descend(max_iter_, kFinalSlack * tol_);
    }
    summary_.stop_reason = out_of_iterations_ ? StopReason::max_iter : StopReason::noise_floor;
    const Eigen::MatrixXd w = solver_.unmixing();
    return {are_dependent() ? cleared_of_events(w, held_.samples) : w, std::move(summary_),
            families_->names()};
  }

 private:
  /// What the free entries of W gain by chance alone.
  [[nodiscard]] double noise() const {
    return static_cast<double>(n_ * (n_ - 1)) / 2 / static_cast<double>(z_.samples.size());
  }

  /// Steps with the models fixed. Returns the gain, in units of the noise.
  double descend(int most_steps, double tol) {
    solver_.refresh();
    const double first_loss = solver_.loss();
    for (int step = 0; step < most_steps; ++step) {
      if (summary_.n_iter() > 0 && solver_.expected_gain() < tol * noise()) break;
      out_of_iterations_ = summary_.n_iter() >= max_iter_;
      if (out_of_iterations_ || !solver_.step()) break;
      record(summary_, z_.samples,
             {length_ + solver_.loss() - first_loss, solver_.expected_gain() / noise()});
    }
    return (first_loss - solver_.loss()) / noise();
  }

  Samples all_;
  Domains held_;
  /// What the likelihood is now taken on.
  Domains z_;
  int max_iter_;
  double tol_;
  Index n_;
  std::optional<SourceFamilies> families_;
  RelativeLbfgs<double> solver_;
  FitSummary summary_;
  double length_ = std::numeric_limits<double>::infinity();
  bool out_of_iterations_ = false;
};

// Where the sources are not quite independent, as in all EEG, a model of time gives little weight
// to the loud moments that are a blink or a heartbeat, and leaves part of them in other outputs. So
// such sources keep the rows that their densities give, and the others are sought beside them.
Solution<double> fit_dependent(const Problem<double>& problem, const Samples& held) {
  const Index n = held.rows();
  const Eigen::MatrixXd recurring =
      recurring_rows(start_by_spectra_and_densities(held, problem.options.random_state), held);
  const Index n_others = n - recurring.rows();
  Eigen::MatrixXd others = Eigen::MatrixXd::Identity(n, n);
  if (n_others < n)
    others = complete_basis<double>(recurring.transpose()).rightCols(n_others).transpose();
  Solution<double> solution{Eigen::MatrixXd::Identity(n_others, n_others),
                            {.stop_reason = StopReason::noise_floor}};
  if (n_others > 1) {
    const Samples z = held.projected(others);
    UnifiedFit fit({problem.samples.projected(others), {}, {}, problem.options}, z);
    fit.consider(start_by_spectra(z));
    if (problem.start.size() > 0) {
      // Its rows that lie most among the others.
      const Eigen::MatrixXd within = multiply<double>(problem.start, others.transpose());
      fit.consider(within(best_assignment(within.cwiseAbs2().transpose()), Eigen::placeholders::all)
                       .rowwise()
                       .normalized());
    }
    fit.alternate();
    solution = fit.finish();
  }
  Eigen::MatrixXd unmixing(n, n);
  unmixing.topRows(n_others) = solution.unmixing * others;
  unmixing.bottomRows(n - n_others) = recurring;
  solution.unmixing = std::move(unmixing);
  return solution;
}

/// Nothing, if every source is best described by a density.
std::optional<Solution<double>> fit_in_time(const Problem<double>& problem) {
  const std::uint64_t seed = problem.options.random_state;
  const Samples held = held_runs(problem.samples, seed);
  if (is_sorted_table(held)) return std::nullopt;
  std::optional<UnifiedFit> fit(std::in_place, problem, held);
  const Eigen::VectorXd taps = common_filter(held);
  fit->consider(start_by_higher_moments(held, taps, seed));
  if (!fit->uses_time()) return std::nullopt;

  // Few sources can look dependent for want of a better start.
  Eigen::MatrixXd by_values;
  if (held.rows() <= kFewSources || !fit->are_dependent()) {
    by_values = start_by_densities(held, Eigen::VectorXd::Ones(1), seed);
    fit->consider(by_values);
    if (taps.size() > 1) fit->consider(start_by_densities(held, taps, seed));
    if (problem.start.size() > 0) fit->consider(problem.start);
  }
  if (fit->are_dependent()) {
    fit.reset();
    return fit_dependent(problem, held);
  }
  fit->alternate();
  if (!fit->uses_time()) return std::nullopt;
  Solution<double> solution = fit->finish();
  if (fit->are_dependent()) return solution;
  for (const Index row : correct_by_values(solution.unmixing, by_values, held))
    solution.source_models[row] = "density";
  return solution;
}

}  // namespace

template <class Scalar>
Solution<Scalar> unified(const Problem<Scalar>& problem) {
  if constexpr (!kIsComplex<Scalar>) {
    if (problem.samples.rows() > 1 && problem.samples.size() >= kFewestSamples) {
      if (auto solution = fit_in_time(problem)) return *std::move(solution);
    }
  }
  return adaptive(problem);
}

Eigen::VectorXd structure_of(const Samples& signals, const Eigen::VectorXd& common_taps) {
  const Domains held = Domains::held(signals);
  SourceFamilies families(held, signals.rows());
  families.choose(Eigen::MatrixXd::Identity(signals.rows(), signals.rows()));
  const Eigen::ArrayXd variances =
      moments(filtered(signals, common_taps / common_taps(0)), Precision::float32)
          .second.diagonal();
  return (2 * std::numbers::pi * std::numbers::e * variances).log() / 2 -
         families.shortest_lengths().array();
}

template Solution<double> unified(const Problem<double>&);
template Solution<Complex> unified(const Problem<Complex>&);

}  // namespace unbraid
