// A weakly kurtotic source is seldom a maximum of the JADE criterion while stronger ones are in the
// space: its basin is narrower than the sampling noise. They have to be found and held apart first.
// Few signals are surveyed by JADE itself. Many are surveyed without the tensor, by a fixed-point
// iteration on the kurtosis of all columns at once, each kept orthogonal to the stronger ones.
#include "methods/jade/survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/jade/eigen_search.hpp"
#include "methods/jade/reweighting.hpp"
#include "numeric/dense.hpp"
#include "numeric/eigen_step.hpp"
#include "passes/sums/covariance.hpp"

namespace unbraid {
namespace {

constexpr Index kSubsamplePerSignal = 400;
constexpr double kShareOfError = 0.5;
// Rounds that sources take to emerge from a random start.
constexpr int kEmergenceRounds = 10;
// Rounds after which steps are halved, since a column that still moves is likely to oscillate.
constexpr int kUndampedRounds = 16;
// Rounds after which a source that has not shown itself is taken to be absent.
constexpr int kSearchRounds = 30;
// A column is not affected by weaker ones, so only this many more are kept up to date.
constexpr Index kSpareColumns = 4;

std::vector<Index> by_falling_size(const Eigen::VectorXd& values) {
  std::vector<Index> order(values.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index k) { return std::abs(values(k)); });
  return order;
}

// Gives `entry` its strongest free candidate, or else one whose holder can move to another.
bool assign(Index entry, const std::vector<std::vector<Index>>& candidates,
            std::vector<Index>& choice, std::vector<bool>& tried) {
  tried[entry] = true;
  for (const bool displace : {false, true}) {
    for (const Index column : candidates[entry]) {
      const Index holder = std::ranges::find(choice, column) - choice.begin();
      if (holder == std::ssize(choice) ||
          (displace && !tried[holder] && assign(holder, candidates, choice, tried))) {
        choice[entry] = column;
        return true;
      }
    }
  }
  return false;
}

template <class Scalar>
void choose(Survey<Scalar>& survey, const std::vector<Quadric<Scalar>>& quadrics,
            const Samples& samples) {
  const Index size = survey.columns.cols();
  Index left = size;
  survey.is_source.clear();
  for (const double kurtosis : survey.kurtosis) {
    survey.is_source.push_back(stands_out(kurtosis, left, samples));
    if (survey.is_source.back()) --left;
  }
  if (left == 1) survey.is_source.assign(size, true);

  std::vector<std::vector<Index>> candidates(quadrics.size());
  survey.choice.assign(quadrics.size(), Survey<Scalar>::kNone);
  for (Index entry = 0; entry < std::ssize(quadrics); ++entry) {
    if (!quadrics[entry].constrains()) continue;
    const Eigen::VectorXd excess = quadrics[entry].excess(survey.columns);
    for (Index k = 0; k < size; ++k) {
      if (survey.is_source[k] && excess(k) <= 0) candidates[entry].push_back(k);
    }
    std::vector<bool> tried(quadrics.size());
    assign(entry, candidates, survey.choice, tried);
  }
}

template <class Scalar>
Survey<Scalar> survey_by_jade(const Samples& samples) {
  const auto cumulants = Cumulants<Scalar>::stored(samples);
  const Index size = samples.n_signals();
  const Matrix<Scalar> columns =
      sweep_jointly<Scalar>(cumulants, Matrix<Scalar>::Identity(size, size), {.report = false})
          .rotation.adjoint();
  Eigen::VectorXd kurtosis(size);
  for (Index k = 0; k < size; ++k) {
    kurtosis(k) = quadratic<Scalar>(cumulants.of_direction(columns.col(k)), columns.col(k));
  }
  const auto order = by_falling_size(kurtosis);
  return {columns(Eigen::placeholders::all, order), kurtosis(order)};
}

// One step of the first `count` columns. Returns the sine by which each column turned.
template <class Scalar>
Eigen::VectorXd advance(Survey<Scalar>& survey, Index count, bool damped, const Samples& samples,
                        const Eigen::MatrixXd& second) {
  Matrix<Scalar> targets = survey.columns;
  targets.leftCols(count) =
      kurtosis_gradients<Scalar>(samples, second, targets.leftCols(count)).gradients;
  for (Index k = 0; k < count; ++k) {
    survey.kurtosis(k) = std::real(survey.columns.col(k).dot(targets.col(k)));
    if (damped) targets.col(k) += survey.kurtosis(k) * survey.columns.col(k);
  }
  const auto order = by_falling_size(survey.kurtosis);
  const Matrix<Scalar> next = complete_basis<Scalar>(targets(Eigen::placeholders::all, order));
  Eigen::VectorXd turn(next.cols());
  for (Index k = 0; k < next.cols(); ++k) {
    turn(k) =
        order[k] < count ? sine_between<Scalar>(survey.columns.col(order[k]), next.col(k)) : 1;
  }
  survey.columns = next;
  survey.kurtosis = survey.kurtosis(order).eval();
  return turn;
}

// From a random start, every column moves until no further source emerges. Later only those move
// that bear on the chosen ones.
template <class Scalar>
void iterate(Survey<Scalar>& survey, const Samples& samples, const Eigen::MatrixXd& second,
             const std::vector<Quadric<Scalar>>& quadrics, const SearchLimits& limits) {
  const Index size = samples.n_signals();
  const auto n_wanted = std::ranges::count_if(quadrics, &Quadric<Scalar>::constrains);
  const auto all_found = [&] {
    return std::ranges::count_if(survey.choice, [](Index k) { return k >= 0; }) == n_wanted;
  };
  bool emerging = survey.choice.empty();
  for (int round = 0; round < limits.max_steps; ++round) {
    const Index count = all_found() && !emerging
                            ? std::min(size, std::ranges::max(survey.choice) + 1 + kSpareColumns)
                            : size;
    const auto known = std::ranges::count(survey.is_source, true);
    const Eigen::VectorXd turn = advance(survey, count, round >= kUndampedRounds, samples, second);
    choose(survey, quadrics, samples);
    samples.execution().poll();
    emerging = emerging &&
               (round < kEmergenceRounds || std::ranges::count(survey.is_source, true) > known);

    double chosen_turn = 0;
    double any_turn = 0;
    for (Index k = 0; k < size; ++k) {
      if (survey.is_source[k]) any_turn = std::max(any_turn, turn(k));
      if (std::ranges::count(survey.choice, k) > 0) chosen_turn = std::max(chosen_turn, turn(k));
    }
    const bool exhausted = round >= kSearchRounds || any_turn <= limits.tol;
    survey.converged = !emerging && chosen_turn <= limits.tol && (all_found() || exhausted);
    if (survey.converged) return;
  }
}

template <class Scalar>
Survey<Scalar> survey_by_kurtosis(const Samples& samples,
                                  const std::vector<Quadric<Scalar>>& quadrics,
                                  const Options& options) {
  const Index size = samples.n_signals();
  Matrix<Scalar> starts = random_rotation<Scalar>(size, options.random_state);
  Index next = 0;
  for (const auto& quadric : quadrics) {
    if (quadric.constrains()) starts.col(next++) = quadric.lowest();
  }
  Survey<Scalar> survey{complete_basis(starts), Eigen::VectorXd::Zero(size)};
  if (samples.size() > 2 * kSubsamplePerSignal * size) {
    const Samples few = samples.subsample(kSubsamplePerSignal * size, options.random_state);
    const SearchLimits rough{SearchLimits::of({}, few, kShareOfError).tol, kSearchRounds};
    iterate(survey, few, moments(few, Precision::float32).second, quadrics, rough);
  }
  iterate(survey, samples, white_row_moments(samples), quadrics,
          SearchLimits::of(options, samples, kShareOfError));
  return survey;
}

// Better estimates may bring a source that narrowly missed its constraint inside it. They are not
// used if they lose one.
template <class Scalar>
Survey<Scalar> reweighted(const Survey<Scalar>& survey,
                          const std::vector<Quadric<Scalar>>& quadrics, const Samples& samples) {
  constexpr Index kNone = Survey<Scalar>::kNone;
  Survey<Scalar> better = survey;
  for (std::size_t entry = 0; entry < quadrics.size(); ++entry) {
    if (!quadrics[entry].constrains() || better.choice[entry] != kNone) continue;
    better.choice[entry] = better.nearest_free_source(quadrics[entry].excess(better.columns));
  }
  better.columns = reweighted_columns(better, quadrics, samples);
  choose(better, quadrics, samples);
  return std::ranges::count(better.choice, kNone) <= std::ranges::count(survey.choice, kNone)
             ? better
             : survey;
}

}  // namespace

// The kurtosis of a fixed Gaussian signal has the variance 24 / T, or 4 / T if circular, and its
// largest value over a sphere is about 1.8 √dimensions deviations. A direction that points at one
// sample adds |z|⁴ / T. Negative values are squeezed against their bound.
bool stands_out(double kurtosis, Index dimensions, const Samples& samples) {
  constexpr double kSphereMaximum = 1.8;
  constexpr double kMargin = 2.5;
  const auto length = static_cast<double>(samples.size());
  const auto d = static_cast<double>(dimensions);
  const double parts = samples.is_complex() ? 2 : 1;
  const double deviation = std::sqrt((samples.is_complex() ? 4 : 24) / length);
  const double level = deviation * (kSphereMaximum * std::sqrt(parts * d) + kMargin);
  if (kurtosis < 0) return -kurtosis > level / (1 + level * parts / 2);
  const double farthest = d + 2 * std::sqrt(d * std::log(length) / parts);
  return kurtosis > level + farthest * farthest / length;
}

template <class Scalar>
Survey<Scalar> survey_sources(const Samples& samples, const std::vector<Quadric<Scalar>>& quadrics,
                              const Options& options) {
  Survey<Scalar> survey = tensor_pays(samples, 1) ? survey_by_jade<Scalar>(samples)
                                                  : survey_by_kurtosis(samples, quadrics, options);
  choose(survey, quadrics, samples);
  return options.jade_ae.joint_sweep ? reweighted(survey, quadrics, samples) : survey;
}

template Survey<double> survey_sources(const Samples&, const std::vector<Quadric<double>>&,
                                       const Options&);
template Survey<Complex> survey_sources(const Samples&, const std::vector<Quadric<Complex>>&,
                                        const Options&);

}  // namespace unbraid
