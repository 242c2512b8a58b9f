#include "independence/memory.hpp"

#include <algorithm>
#include <bit>

#include "numeric/dense.hpp"
#include "numeric/fourier.hpp"
#include "numeric/inner_products.hpp"

namespace unbraid {
namespace {

using kernels::kStrip;

constexpr Index kProbedLags[] = {1, 2, 3, 5, 8, 13, 34, 89};
constexpr Index kProbesPerLag = 1024;
// The share by which long memory raises the variance beyond that of independent terms.
constexpr double kCoupling = 0.15;

// Functions of a signal's cell with zero mean and unit variance, uncorrelated with each other at
// lag 0 and nearly so at other lags, so that the statistic's terms are nearly independent.
struct Modes {
  /// Cells × modes.
  Eigen::MatrixXf values;
  /// How much of the memory turns one mode into another, as in a rotating phasor: 0 to 1.
  double turning = 0;
};

Modes find_modes(const CellCodes& signal) {
  const Index k = signal.n_cells();
  const Index length = signal.n_samples();
  if (k < 2) return {};
  const Eigen::VectorXd roots =
      (Eigen::Map<const Eigen::VectorXd>(signal.counts.data(), k) / static_cast<double>(length))
          .cwiseSqrt();
  const Eigen::MatrixXd basis =
      roots.cwiseInverse().asDiagonal() * complete_basis<double>(roots).rightCols(k - 1);

  Eigen::MatrixXd memory = Eigen::MatrixXd::Zero(k - 1, k - 1);
  double turned = 0;
  const Index step = (length / kProbesPerLag) | 1;
  for (const Index lag : kProbedLags) {
    if (lag >= length) break;
    Eigen::MatrixXd counts = Eigen::MatrixXd::Zero(k, k);
    for (Index t = lag; t < length; t += step) counts(signal.codes[t], signal.codes[t - lag]) += 1;
    const Eigen::MatrixXd lagged = basis.transpose() * (counts / counts.sum()) * basis;
    const Eigen::MatrixXd even = (lagged + lagged.transpose()) / 2;
    memory += even * even;
    const double chance = static_cast<double>((k - 1) * (k - 2)) / (2 * counts.sum());
    turned += (lagged - even).squaredNorm() - chance;
  }
  // The 1 stands for lag 0. The modes that turn are the slow ones, which weigh most in the law.
  return {(basis * eigh(memory).vectors).cast<float>(),
          std::clamp(3 * turned / (1 + memory.trace()), 0.0, 1.0)};
}

struct Series {
  const std::uint8_t* codes;
  const float* values;
};

// Rows of power at the frequencies above 0, scaled so that the dot product of two rows is
// Σ_τ r_a(τ) r_b(τ).
void power_spectra(std::span<const Series> batch, Index length, const FourierBatch& fourier,
                   Eigen::Ref<SignalRows> power) {
  constexpr Index kWidth = FourierBatch::kWidth;
  const AlignedBytes bytes(sizeof(float) * kWidth * fourier.length());
  auto* points = bytes.as<float>();
  for (Index first = 0; first < fourier.length(); first += kStrip) {
    std::fill_n(points + first * kWidth, kStrip * kWidth, 0.0F);
    const Index last = std::min(first + kStrip, length);
    for (Index lane = 0; lane < std::ssize(batch); ++lane) {
      const auto [codes, values] = batch[lane];
      for (Index t = first; t < last; ++t) points[t * kWidth + lane] = values[codes[t]];
    }
  }
  fourier.transform(points);

  const auto scale =
      static_cast<float>(std::sqrt(2 / static_cast<double>(fourier.length())) / length);
  Eigen::Matrix<float, kWidth, kStrip> tile;
  for (Index first = 0; first < power.cols(); first += kStrip) {
    for (Index k = 0; k < kStrip; ++k) {
      const auto [low, high] = fourier.real_bins(points, first + k + 1);
      tile.col(k).head<kStrip>() = scale * (low.re.square() + low.im.square());
      tile.col(k).tail<kStrip>() = scale * (high.re.square() + high.im.square());
    }
    power.middleCols(first, kStrip) = tile.topRows(power.rows());
  }
  // The highest frequency has no mirror image.
  power.rightCols(1) *= std::sqrt(0.5F);
}

SignalRows power_spectra(const std::vector<Series>& series, Index length, Execution& execution) {
  constexpr Index kWidth = FourierBatch::kWidth;
  const auto padded = std::bit_ceil(static_cast<std::size_t>(std::max(length, 2 * kStrip)));
  const FourierBatch fourier(static_cast<Index>(padded));
  SignalRows power(std::ssize(series), fourier.length() / 2);
  const Index n_batches = (power.rows() + kWidth - 1) / kWidth;
  execution.for_each(n_batches, 200 * static_cast<double>(power.size()), [&](Index batch) {
    const Index count = std::min(kWidth, power.rows() - batch * kWidth);
    power_spectra(std::span(series).subspan(batch * kWidth, count), length, fourier,
                  power.middleRows(batch * kWidth, count));
  });
  execution.poll();
  return power;
}

}  // namespace

PairLaws::PairLaws(const std::vector<CellCodes>& signals, Execution& execution) {
  const Index n = std::ssize(signals);
  std::vector<Modes> modes(n);
  execution.for_each(n, 1e6 * static_cast<double>(n),
                     [&](Index i) { modes[i] = find_modes(signals[i]); });
  std::vector<Series> series;
  std::vector<Index> starts = {0};
  for (Index i = 0; i < n; ++i) {
    for (const auto& mode : modes[i].values.colwise()) {
      series.push_back({signals[i].codes.data(), mode.data()});
    }
    starts.push_back(std::ssize(series));
  }
  laws_.resize(n * (n - 1) / 2);
  const SignalRows power = power_spectra(series, signals[0].n_samples(), execution);

  constexpr Index kSignalsAtOnce = 8;
  constexpr Index kFrequenciesAtOnce = 512;
  for (Index first = 0; first < n; first += kSignalsAtOnce) {
    const Index last = std::min(n, first + kSignalsAtOnce);
    if (starts[first] == starts[last]) continue;
    const Eigen::MatrixXd weights =
        inner_products(power.middleRows(starts[first], starts[last] - starts[first]),
                       power.topRows(starts[last]), kFrequenciesAtOnce, execution);
    for (Index i = first; i < last; ++i) {
      for (Index j = 0; j < i; ++j) {
        if (modes[i].values.size() == 0 || modes[j].values.size() == 0) continue;
        const auto w = weights.array().block(starts[i] - starts[first], starts[j],
                                             modes[i].values.cols(), modes[j].values.cols());
        // Where both signals turn, the terms move in pairs: half as many, of twice the weight.
        // Memory also leaves them a little dependent, which shows far out in the tail.
        const double remembered = 1 - std::min(1.0, static_cast<double>(w.size()) / w.sum());
        const double pairing =
            (1 + modes[i].turning * modes[j].turning) * (1 + kCoupling * remembered);
        laws_[i * (i - 1) / 2 + j] = {w.sum(), pairing * w.square().sum(),
                                      pairing * pairing * w.cube().sum()};
      }
    }
    execution.poll();
  }
}

}  // namespace unbraid
