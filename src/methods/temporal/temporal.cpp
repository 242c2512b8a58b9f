// From `adaptive`'s answer, rounds alternate between fitting each source as a process and steps of
// L-BFGS on the likelihood. Long data gives the rounds a subsample, and only the last steps see
// all.
#include "methods/temporal/temporal.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "methods/adaptive/adaptive.hpp"
#include "methods/temporal/choose_dynamics.hpp"
#include "methods/temporal/noise_bias.hpp"
#include "methods/temporal/process_fit.hpp"
#include "methods/temporal/safeguard.hpp"
#include "numeric/dense.hpp"
#include "numeric/require.hpp"

namespace unbraid {
namespace {

constexpr int kLargestOrder = 256;
// Fewer make too few blocks for a variance, and so for the safeguard.
constexpr Index kFewestSamples = 200;
// Steps after those of `adaptive`.
constexpr int kDefaultSteps = 500;
constexpr double kDefaultTol = 0.05;
constexpr int kStepsPerRound = 10;
// In units of the noise: a round that gains this much has changed the sources.
constexpr double kGainToChooseAgain = 20;
constexpr Index kRunLength = 4096;

/// Runs long enough that the jumps between them hardly disturb the filters.
Samples held_runs(const Samples& all, std::uint64_t seed) {
  const Index count = std::max(8 * kRunLength, 500 * all.n_signals());
  return all.subsample(2 * all.size() <= 3 * count ? all.size() : count, seed, kRunLength);
}

template <class Scalar>
class TemporalFit {
 public:
  TemporalFit(const Problem<Scalar>& problem, Solution<Scalar> plain)
      : all_(problem.samples),
        held_(held_runs(all_, problem.options.random_state)),
        z_(held_),
        summary_(std::move(plain.summary)),
        last_iteration_(problem.options.max_iter.value_or(summary_.n_iter() + kDefaultSteps)),
        tol_(problem.options.tol.value_or(kDefaultTol)),
        order_(std::min<Index>(problem.options.temporal.max_order, longest_order(z_))),
        processes_(all_.n_signals(), order_),
        solver_([this](const Matrix<Scalar>& w, bool) { return processes_.evaluate(z_, w); },
                plain.unmixing.rowwise().normalized(), {.memory = 20, .floor = 0.03}) {}

  Solution<Scalar> run() {
    all_.execution().begin("memory and loudness");
    refit(false);
    const Estimate<Scalar> plain = estimate();
    refit(true);
    if (processes_.is_plain()) return {plain.unmixing, std::move(summary_)};
    alternate();
    if (z_.size() < all_.size()) {
      z_ = all_.is_streamed() ? all_.cached() : all_;
      descend(last_iteration_, tol_ / 5);
    }
    summary_.stop_reason = out_of_iterations_ ? StopReason::max_iter : StopReason::noise_floor;
    Estimate<Scalar> refined = estimate();
    const NoiseBias bias = noise_bias(z_, held_, solver_.unmixing(), order_);
    refined.variances += bias.squared;
    refined.is_biased = bias.widespread;
    return {safeguarded(plain, refined), std::move(summary_), processes_.names()};
  }

 private:
  /// What the free entries of W gain by chance alone: the unit of `tol`, as in `adaptive`.
  [[nodiscard]] double noise() const {
    const Index n = z_.n_signals();
    return static_cast<double>(n * (n - 1)) / 2 / static_cast<double>(z_.size());
  }

  /// The present point, with the variances that it would have on all the samples.
  [[nodiscard]] Estimate<Scalar> estimate() const {
    const Matrix<Scalar>& w = solver_.unmixing();
    const Matrix<Scalar> unit = w.rowwise().normalized();
    const double share = static_cast<double>(z_.size()) / static_cast<double>(all_.size());
    std::vector<Index> every(w.rows());
    std::ranges::iota(every, 0);
    return {unit, share * processes_.errors(z_, w).variance,
            marginal_entropies(held_.projected(unit), every)};
  }

  void refit(bool choose) {
    const Matrix<Scalar>& w = solver_.unmixing();
    entropy_ = processes_.refit(held_.projected(w), choose) - log_abs_det(w);
  }

  void alternate() {
    double best = std::numeric_limits<double>::infinity();
    int stalls = 0;
    while (true) {
      const double gain = descend(kStepsPerRound, tol_ / 5);
      // Refitting moves the optimum a little each time: that is no progress.
      if (!(entropy_ < best - tol_ * noise())) ++stalls;
      best = std::min(best, entropy_);
      if (out_of_iterations_ || gain <= tol_ || stalls == 2) return;
      refit(gain > kGainToChooseAgain);
    }
  }

  /// Steps with the models fixed. Returns the gain, in units of the noise.
  double descend(int most_steps, double tol) {
    solver_.refresh();
    const double first_loss = solver_.loss();
    for (int step = 0; step < most_steps && solver_.expected_gain() > tol * noise(); ++step) {
      out_of_iterations_ = summary_.n_iter() >= last_iteration_;
      if (out_of_iterations_ || !solver_.step()) break;
      record(summary_, z_,
             {entropy_ + solver_.loss() - first_loss, solver_.expected_gain() / noise()});
    }
    return (first_loss - solver_.loss()) / noise();
  }

  Samples all_;
  Samples held_;
  /// The samples that the likelihood is now taken on.
  Samples z_;
  FitSummary summary_;
  int last_iteration_;
  double tol_;
  Index order_;
  ProcessFit<Scalar> processes_;
  RelativeLbfgs<Scalar> solver_;
  double entropy_ = 0;
  bool out_of_iterations_ = false;
};

}  // namespace

template <class Scalar>
Solution<Scalar> temporal(const Problem<Scalar>& problem) {
  const int max_order = problem.options.temporal.max_order;
  require(0 <= max_order && max_order <= kLargestOrder, "max_order is ", max_order,
          "; it must be from 0 to ", kLargestOrder);
  Solution<Scalar> plain = adaptive(problem);
  if (problem.samples.n_signals() == 1 || problem.samples.size() < kFewestSamples) return plain;
  return TemporalFit<Scalar>(problem, std::move(plain)).run();
}

template Solution<double> temporal(const Problem<double>&);
template Solution<Complex> temporal(const Problem<Complex>&);

}  // namespace unbraid
