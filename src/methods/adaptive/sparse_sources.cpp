#include "methods/adaptive/sparse_sources.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/dense.hpp"
#include "passes/scalar_rows.hpp"

namespace unbraid {
namespace {

constexpr Index kQuartileSamples = 256;
constexpr Index kHeldSamples = Index{1} << 15;
// Between the quartiles. A Gaussian has 1.35, and a Laplace signal 0.98.
constexpr double kSparseBand = 0.6;
constexpr double kPeakedBand = 0.9;
// An event lasts while its signal is over this many bands from rest, and it peaks twice as far.
constexpr double kEventBands = 2;
constexpr Index kFewestEvents = 8;
constexpr Index kMostEvents = 32;
// A leak counts from 22 dB down: clipped peaks can feign a smaller one.
constexpr double kLeastLeak = 0.08;
// And where it is this many times the spread of its events' gains.
constexpr double kLeastSpreads = 2;
// Of a row that stayed where it started.
constexpr double kLeastLikeness = 0.99;

struct Quartiles {
  double median;
  double distance;
};

Quartiles quartiles(Eigen::ArrayXd values) {
  const auto middle = values.begin() + values.size() / 2;
  const auto low = values.begin() + values.size() / 4;
  const auto high = values.end() - 1 - values.size() / 4;
  std::nth_element(values.begin(), middle, values.end());
  const double median = *middle;
  std::nth_element(values.begin(), low, middle);
  std::nth_element(middle, std::max(high, middle), values.end());
  return {median, *high - *low};
}

/// Signals in memory, about their medians.
template <class Scalar>
class Centred {
 public:
  explicit Centred(const Samples& signals) : rows_(signals.collect()), bands_(signals.n_signals()) {
    bands_.setZero();
    for (Index r = 0; r < rows_.rows(); ++r) {
      const auto [median, distance] = quartiles(rows_.row(r).cast<double>());
      rows_.row(r).array() -= static_cast<float>(median);
      bands_(r / kParts) = std::hypot(bands_(r / kParts), distance);
    }
  }

  /// The distance between each signal's quartiles.
  [[nodiscard]] const Eigen::ArrayXd& bands() const { return bands_; }
  [[nodiscard]] Vector<Scalar> sample(Index t) const {
    return by_channel<Scalar>(rows_.col(t).cast<double>());
  }

  /// The times of the peaks of a signal's largest events.
  [[nodiscard]] std::vector<Index> peaks(Index signal) const {
    const Eigen::ArrayXf size = rows_.middleRows(kParts * signal, kParts).colwise().norm();
    const double edge = kEventBands * bands_(signal);
    std::vector<Index> times;
    for (Index t = 0; t < size.size(); ++t) {
      Index peak = t;
      for (; t < size.size() && size(t) > edge; ++t) peak = size(t) > size(peak) ? t : peak;
      if (size(peak) > 2 * edge) times.push_back(peak);
    }
    std::ranges::sort(times, std::greater{}, [&](Index t) { return size(t); });
    times.resize(std::min(std::ssize(times), kMostEvents));
    return times;
  }

 private:
  static constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  SignalRows rows_;
  Eigen::ArrayXd bands_;
};

/// The second largest gain with which these events of `source` show in the outputs, over the
/// largest. Medians, so that neither glitches nor events that coincide pass for a leak.
template <class Scalar>
double leak(const Centred<Scalar>& outputs, const Centred<Scalar>& sources, Index source,
            const std::vector<Index>& times, double least_spreads) {
  const Index n = outputs.bands().size();
  Eigen::MatrixXd ratios(kIsComplex<Scalar> ? 2 * n : n, std::ssize(times));
  for (Index k = 0; k < ratios.cols(); ++k) {
    ratios.col(k) = by_row<Scalar>(outputs.sample(times[k]) / sources.sample(times[k])(source));
  }
  Eigen::VectorXd medians(ratios.rows());
  for (Index r = 0; r < ratios.rows(); ++r) {
    const auto [median, distance] = quartiles(ratios.row(r));
    medians(r) = std::abs(median) > least_spreads * distance ? median : 0;
  }
  Eigen::VectorXd gains = by_channel<Scalar>(medians).cwiseAbs();
  std::ranges::sort(gains);
  return gains(n - 2) > 0 ? gains(n - 2) / gains(n - 1) : 0;
}

}  // namespace

template <class Scalar>
bool has_sparse_pair(const Samples& signals, std::uint64_t seed) {
  const Centred<Scalar> few(signals.subsample(kQuartileSamples, seed));
  return (few.bands() < kSparseBand).count() >= 2;
}

template <class Scalar>
std::vector<Index> sources_to_broaden(const Samples& z, const Matrix<Scalar>& start,
                                      const Matrix<Scalar>& found, std::uint64_t seed) {
  const Samples held = z.subsample(kHeldSamples, seed);
  const Centred<Scalar> before(held.projected(start));
  const Centred<Scalar> after(held.projected(found));
  const Eigen::ArrayXd likeness =
      multiply<Scalar>(start, found.adjoint()).cwiseAbs().rowwise().maxCoeff();
  bool is_blended = false;
  std::vector<Index> rows;
  for (Index i = 0; i < start.rows(); ++i) {
    const std::vector<Index> times = before.peaks(i);
    const bool has_events = std::ssize(times) >= kFewestEvents;
    const double band = before.bands()(i);
    if (band < kPeakedBand || (has_events && likeness(i) < kLeastLikeness)) rows.push_back(i);
    if (has_events && band < kSparseBand && !is_blended) {
      is_blended = leak(after, before, i, times, kLeastSpreads) >
                   kLeastLeak + 2 * leak(before, before, i, times, 0);
    }
  }
  return is_blended ? rows : std::vector<Index>{};
}

template bool has_sparse_pair<double>(const Samples&, std::uint64_t);
template bool has_sparse_pair<Complex>(const Samples&, std::uint64_t);
template std::vector<Index> sources_to_broaden(const Samples&, const Matrix<double>&,
                                               const Matrix<double>&, std::uint64_t);
template std::vector<Index> sources_to_broaden(const Samples&, const Matrix<Complex>&,
                                               const Matrix<Complex>&, std::uint64_t);

}  // namespace unbraid
