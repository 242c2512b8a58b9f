#include "screening/pauses.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/quantile.hpp"
#include "screening/level.hpp"
#include "screening/rough_fit.hpp"

namespace unbraid {
namespace {

// Of the mean power: 24 dB down.
constexpr double kFaint = 0.004;
// Pauses stand apart: few samples have up to this many times their power. A floor that the limit
// cuts through is the noise of sparse sources, or the low end of a level that wanders.
constexpr double kGap = 4;
// A lull lies 12 dB down, and is measured over this many samples to each side.
constexpr double kLull = 0.06;
constexpr Index kLullReach = 24;
// Pauses are sought among this many samples, of which they must be 1 in `kRarest`.
constexpr Index kSearched = 1024;
constexpr Index kRarest = 64;

// Skewed outputs do not rest at their mean. Samples that crowd about a point also crowd on a line,
// which is quicker to search.
Eigen::VectorXf most_crowded_point(const SignalRows& y) {
  const Index crowd = std::max<Index>(y.cols() / kRarest, 2);
  const Eigen::RowVectorXf line = y.colwise().sum();
  std::vector<Index> order(y.cols());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](Index t) { return line(t); });
  const auto width = [&](Index k) { return line(order[k + crowd - 1]) - line(order[k]); };
  Index tightest = 0;
  for (Index k = 1; k + crowd <= y.cols(); ++k) {
    if (width(k) < width(tightest)) tightest = k;
  }
  Eigen::VectorXf point(y.rows());
  std::vector<float> values(crowd);
  for (Index r = 0; r < y.rows(); ++r) {
    for (Index k = 0; k < crowd; ++k) values[k] = y(r, order[tightest + k]);
    point(r) = quantile(values, 0.5);
  }
  return point;
}

/// Nats to say which `count` of `total` samples are meant.
double naming_cost(double count, double total) {
  return std::lgamma(total + 2) - std::lgamma(count + 1) - std::lgamma(total - count + 1);
}

/// How the faint samples of some signals lie.
struct Faintness {
  Eigen::VectorXd point;
  double n_samples = 0;
  /// In all signals together; and in each signal, with all the others or without.
  double n_shared = 0;
  double n_nearly = 0;
  Eigen::ArrayXd n_with, n_without;

  Faintness(const Samples& signals, std::uint64_t seed) {
    SignalRows y = signals.subsample(kSearched, seed).collect();
    const Eigen::VectorXf rest = most_crowded_point(y);
    point = rest.cast<double>();
    y.colwise() -= rest;
    const Index n = signals.n_signals();
    const Index parts = y.rows() / n;
    n_with = n_without = Eigen::ArrayXd::Zero(n);
    n_samples = static_cast<double>(y.cols());
    for (Index t = 0; t < y.cols(); ++t) {
      const bool is_shared = y.col(t).squaredNorm() < kFaint * static_cast<double>(n);
      n_shared += is_shared ? 1 : 0;
      n_nearly +=
          !is_shared && y.col(t).squaredNorm() < kGap * kFaint * static_cast<double>(n) ? 1 : 0;
      for (Index i = 0; i < n; ++i) {
        if (y.col(t).segment(parts * i, parts).squaredNorm() < kFaint)
          ++(is_shared ? n_with : n_without)(i);
      }
    }
  }

  /// Sparse sources are also faint together, but no more often than each one's own habit explains.
  [[nodiscard]] bool is_cheaper_shared() const {
    double saved = -naming_cost(n_shared, n_samples);
    for (Index i = 0; i < n_with.size(); ++i) {
      saved += naming_cost(n_with(i) + n_without(i), n_samples) - naming_cost(n_with(i), n_shared) -
               naming_cost(n_without(i), n_samples - n_shared);
    }
    return saved > 0;
  }
};

}  // namespace

template <class Scalar>
Spans pauses_of(const SampleStream& x, const Gauge<Scalar>& gauge, std::uint64_t seed) {
  const Faintness crowd(gauge.outputs(false), seed);
  if (kRarest * crowd.n_shared < crowd.n_samples || 2 * crowd.n_nearly > crowd.n_shared) return {};
  const auto components = rough_fit(gauge, Method::adaptive, {.random_state = seed});
  if (!components) return {};
  const Gauge<Scalar> separated = gauge.turned(*components);
  const Faintness faintness(separated.outputs(false), seed);
  if (!faintness.is_cheaper_shared()) return {};
  const auto [cell, counts] = count_faint(separated.outputs_of(x, false), faintness.point, kFaint);
  return merged(runs_of(counts > 0, cell), x.n_samples());
}

Spans lulls_of(const Loudness& cells, Index n_samples) {
  const Eigen::ArrayXd smooth = mean_power(cells.power, cells, kLullReach);
  const Eigen::ArrayXd power = smooth.isNaN().select(1, smooth);
  const double limit = kGap * quantile(auto(power), 0.05);
  const Index n_low = (power < limit).count();
  if (limit > kGap * kLull || 4 * ((power < kGap * limit).count() - n_low) > n_low) return {};
  Spans lulls = runs_of(power < limit, cells.cell);
  for (Span& lull : lulls) lull = {lull.first - kLullReach, lull.end + kLullReach};
  return merged(std::move(lulls), n_samples);
}

template Spans pauses_of(const SampleStream&, const Gauge<double>&, std::uint64_t);
template Spans pauses_of(const SampleStream&, const Gauge<Complex>&, std::uint64_t);

}  // namespace unbraid
