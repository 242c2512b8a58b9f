#include "methods/adaptive/sparse_sources.hpp"

#include <algorithm>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

constexpr Index kQuartileSamples = 256;
constexpr Index kPeakSamples = Index{1} << 15;
// Between the quartiles. A Gaussian has 1.35, and a Laplace signal 0.98.
constexpr double kNoiselessBand = 0.003;
constexpr double kSparseBand = 0.6;
constexpr double kPeakedBand = 0.9;
// A Gaussian has 3, and a Laplace signal 6.
constexpr double kSparseKurtosis = 7;
constexpr double kPeakedKurtosis = 4;
// Outputs that are loud together share a third of their kurtosis, whichever way they are turned.
// From this share on, the start is no witness.
constexpr double kMostShared = 0.1;
// A loss of kurtosis counts from this share, plus so many times what chance explains.
constexpr double kLeastLoss = 0.005;
constexpr double kTimesChance = 5;

float quartile_distance(Eigen::ArrayXf values) {
  const Index quarter = values.size() / 4;
  const auto low = values.begin() + quarter;
  const auto high = values.end() - 1 - quarter;
  std::nth_element(values.begin(), high, values.end());
  std::nth_element(values.begin(), low, high);
  return *high - *low;
}

Eigen::ArrayXd bands(const Samples& signals, std::uint64_t seed) {
  const SignalRows y = signals.subsample(kQuartileSamples, seed).collect();
  return Eigen::ArrayXd::NullaryExpr(signals.n_signals(), [&](Index i) {
    if (!signals.is_complex()) return quartile_distance(y.row(i));
    return std::hypot(quartile_distance(y.row(2 * i)), quartile_distance(y.row(2 * i + 1)));
  });
}

/// Samples × signals: |y|², with a mean of 1.
Eigen::ArrayXXd powers(const Samples& signals) {
  const SignalRows y = signals.collect();
  const Index parts = signals.is_complex() ? 2 : 1;
  Eigen::ArrayXXd power(y.cols(), signals.n_signals());
  for (Index i = 0; i < power.cols(); ++i) {
    power.col(i) = y.middleRows(parts * i, parts).colwise().squaredNorm().cast<double>();
    power.col(i) /= power.col(i).mean();
  }
  return power;
}

}  // namespace

bool has_sparse_pair(const Samples& signals, std::uint64_t seed) {
  return (bands(signals, seed) < kSparseBand).count() >= 2;
}

template <class Scalar>
std::vector<Index> sources_to_broaden(const Samples& z, const Matrix<Scalar>& start,
                                      const Matrix<Scalar>& found, std::uint64_t seed) {
  const Index n = start.rows();
  const Eigen::MatrixXd likeness = multiply<Scalar>(found, start.adjoint()).cwiseAbs();
  std::vector<Index> nearest(n);
  for (Index i = 0; i < n; ++i) likeness.col(i).maxCoeff(&nearest[i]);
  const Samples held = z.subsample(kPeakSamples, seed);
  const auto count = static_cast<double>(held.size());
  const Eigen::ArrayXd after = powers(held.projected(found)).square().colwise().mean();
  const Eigen::ArrayXXd power = powers(held.projected(start));
  Eigen::MatrixXd fourth = multiply<double>(power.matrix().transpose(), power.matrix()) / count;
  const Eigen::ArrayXd kurtosis = fourth.diagonal();
  fourth.diagonal().setZero();
  const Eigen::ArrayX<bool> distinct =
      fourth.rowwise().maxCoeff().array() - 1 < kMostShared * kurtosis;

  // A start from fourth moments overfits them. The leak of j into i has the variance
  // E[|y_i|⁶ |y_j|²] / T κ², and changes the kurtosis κ by twice its share of the power.
  const Eigen::ArrayXd total = power.rowwise().sum();
  const Eigen::ArrayXd leaks =
      (power.cube() * ((-power).colwise() + total)).colwise().mean().transpose() /
      kurtosis.square() / count;
  const Eigen::ArrayX<bool> lost =
      1 - after(nearest) / kurtosis > kLeastLoss + kTimesChance * 2 * leaks;
  const Eigen::ArrayXd band = bands(held.projected(start), seed);
  const Eigen::ArrayX<bool> noisy = bands(held.projected(found), seed)(nearest) > kNoiselessBand;
  std::vector<Index> rows;
  if (!(lost && distinct && noisy && band < kSparseBand && kurtosis > kSparseKurtosis).any())
    return rows;
  for (Index i = 0; i < n; ++i) {
    if (kurtosis(i) > kPeakedKurtosis && (lost(i) || band(i) < kPeakedBand)) rows.push_back(i);
  }
  return rows;
}

template std::vector<Index> sources_to_broaden(const Samples&, const Matrix<double>&,
                                               const Matrix<double>&, std::uint64_t);
template std::vector<Index> sources_to_broaden(const Samples&, const Matrix<Complex>&,
                                               const Matrix<Complex>&, std::uint64_t);

}  // namespace unbraid
