#include "whitening/glitches.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "numeric/dense.hpp"
#include "passes/scalar_rows.hpp"
#include "passes/sums/activity.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {
namespace {

// An output is spoiled if the other samples hold less of its variance than this.
constexpr double kLeastShare = 0.3;
// Of the squared power of events, so much lies in single outputs.
constexpr double kLeastAlone = 0.9;
// Large glitches hide smaller ones, which show once the rest is whitened again.
constexpr int kMostLayers = 5;
constexpr Index kJudged = 16384;

template <class Scalar>
std::optional<Deglitched> peel(const Excerpt& x, const Matrix<Scalar>& unmixing,
                               const Vector<Scalar>& mean, double times) {
  if (!x.is_long_enough_to_cut()) return std::nullopt;
  const Index n = unmixing.rows();
  const Eigen::MatrixXd matrix = on_rows(unmixing);
  const Eigen::VectorXd point = matrix * by_row(mean);
  const Eigen::ArrayXXd powers =
      span_energies(multiply<double>(x.probes(), matrix.transpose()), point, n, 1);
  Eigen::ArrayXd largest = powers.col(0);
  for (Index i = 1; i < n; ++i) largest = largest.max(powers.col(i));
  Eigen::ArrayXd ranked = largest;
  const Index tenth = ranked.size() / 10;
  std::nth_element(ranked.begin(), ranked.begin() + tenth, ranked.end(), std::greater{});
  const double limit = times * times * ranked(tenth);

  const Eigen::VectorXd near = (largest < limit).template cast<double>();
  const double least = (powers.matrix().transpose() * near).minCoeff();
  if (least >= kLeastShare * static_cast<double>(near.size())) return std::nullopt;

  const LoudSamples far =
      count_loud(x.samples().projected(matrix), {point, Eigen::VectorXd::Constant(n, limit)});
  std::vector<Index> spoiled;
  for (Index i = 0; i < n; ++i) {
    if (far.powers(i) > (1 - kLeastShare) * static_cast<double>(x.size())) spoiled.push_back(i);
  }
  if (spoiled.empty()) return std::nullopt;
  // A long glitch has been through a filter or dies away slowly.
  const auto rest = x.without(far.counts.array() > 0, {.with_tails = true});
  if (!rest) return std::nullopt;
  // How many samples of equal size would give the same sums.
  const double n_large = (far.powers(spoiled).square() / far.squared_powers(spoiled)).sum();
  const double n_events = std::min(n_large, static_cast<double>(rest->n_cuts() - x.n_cuts()));
  return Deglitched{.rest = *rest,
                    .n_glitches = static_cast<Index>(far.counts.sum()),
                    .spoiled = spoiled,
                    .recur = n_events > 2 * static_cast<double>(spoiled.size()),
                    .alone = far.squared_powers.sum() > kLeastAlone * far.squared_total};
}

enum class Shape { gaussian, sparse, other };

// Gaussian values lie within a Kolmogorov distance of the Gaussian with their quartiles that chance
// and a few events explain.
Shape shape_of(Eigen::ArrayXf values) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const auto at = [&](double share) -> double { return values(static_cast<Index>(share * count)); };
  constexpr double kQuartileDistance = 1.349;
  const double deviation = (at(0.75) - at(0.25)) / kQuartileDistance;
  for (int percent = 2; percent < 100; percent += 4) {
    const double share = percent / 100.0;
    const double z = (at(share) - (at(0.25) + at(0.75)) / 2) / deviation;
    const double gaussian = std::erfc(-z / std::numbers::sqrt2) / 2;
    if (!(std::abs(gaussian - share) < 0.005 + 1.5 / std::sqrt(count))) {
      return deviation < 0.5 ? Shape::sparse : Shape::other;
    }
  }
  return Shape::gaussian;
}

}  // namespace

bool were_events(const Deglitched& cut, const Samples& outputs, const Eigen::MatrixXd& gains) {
  const SignalRows held = outputs.subsample(kJudged, 0).collect();
  std::vector<Shape> shapes;
  for (Index r = 0; r < held.rows(); r += outputs.is_complex() ? 2 : 1) {
    shapes.push_back(shape_of(held.row(r)));
  }
  // A heavy tail may have one peak that outweighs all others.
  // A random direction comes this near to an output one time in twenty.
  const auto n = static_cast<double>(gains.rows());
  const double same = 1 - std::clamp(std::pow(0.05 / n, 2 / std::max(n - 1, 1.0)), 0.005, 0.03);
  const auto is_found_again = [&](Index k) {
    Index i = 0;
    const double most = gains.col(k).maxCoeff(&i);
    return most > same * gains.col(k).sum() && shapes[i] == Shape::sparse;
  };
  if (std::ranges::all_of(cut.spoiled, is_found_again)) return true;
  const Index n_gaussian = std::ranges::count(shapes, Shape::gaussian);
  if (n_gaussian == std::ssize(shapes)) return true;
  const Index n_left = n_gaussian + (cut.alone ? std::ranges::count(shapes, Shape::sparse) : 0);
  return cut.recur && n_left >= std::ssize(cut.spoiled);
}

template <class Scalar>
std::optional<Deglitched> without_glitches(const Excerpt& x, const Matrix<Scalar>& unmixing,
                                           const Vector<Scalar>& mean, double times) {
  std::optional<Deglitched> found = peel(x, unmixing, mean, times);
  for (int layer = 1; found && layer < kMostLayers; ++layer) {
    const auto whitening = whiten<Scalar>(found->rest.source(), {}, x.execution());
    const auto more = peel(found->rest, whitening.forward, whitening.mean, times);
    if (!more) break;
    found->rest = more->rest;
    found->n_glitches += more->n_glitches;
  }
  return found;
}

template std::optional<Deglitched> without_glitches(const Excerpt&, const Matrix<double>&,
                                                    const Vector<double>&, double);
template std::optional<Deglitched> without_glitches(const Excerpt&, const Matrix<Complex>&,
                                                    const Vector<Complex>&, double);

}  // namespace unbraid
