#include "quality/diagnosis/lagged_coherence.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "numeric/fourier.hpp"

namespace unbraid {
namespace {

using Bin = FourierBatch::Bin;
using kernels::kStrip;

constexpr Index kSegments = 2 * kStrip;
constexpr Index kShortestSegment = 16;

// One frequency of one signal, in two interleaved halves of the segments. The product of the
// halves' cross-spectra has no bias from chance, which the square of one would have.
struct Halves {
  std::array<Bin, 2> half;
  /// 1 / Σ |value|².
  float inverse_power;
};

// Calls put(half, lane, t, value) for each windowed sample of each segment.
template <class Put>
void cut_segments(const float* row, Index length, const Eigen::ArrayXf& window, Put put) {
  for (Index first = 0; first < window.size(); first += kStrip) {
    for (Index segment = 0; segment < kSegments; ++segment) {
      const float* start = row + segment * (length - window.size()) / (kSegments - 1);
      for (Index t = first; t < first + kStrip; ++t) {
        put(segment / 2 % 2, segment / 4 * 2 + segment % 2, t, window(t) * start[t]);
      }
    }
  }
}

// Fills one column of `spectra`, and returns the signal's power over all its frequencies.
template <class Scalar>
double transform(const Eigen::Ref<const SignalRows>& rows, const Eigen::ArrayXf& window,
                 const FourierBatch& fourier, std::span<Halves> spectrum) {
  constexpr Index kWidth = FourierBatch::kWidth;
  const Index size = kWidth * fourier.length();
  const AlignedBytes bytes(sizeof(float) * size * rows.rows());
  auto* points = bytes.as<float>();
  for (Index part = 0; part < rows.rows(); ++part) {
    cut_segments(rows.row(part).data(), rows.cols(), window,
                 [&](Index half, Index lane, Index t, float value) {
                   const Index place =
                       kIsComplex<Scalar> ? half * size + part * kStrip : half * kStrip;
                   points[place + t * kWidth + lane] = value;
                 });
  }
  for (Index part = 0; part < rows.rows(); ++part) fourier.transform(points + part * size);

  double total = 0;
  for (Index k = 0; k < std::ssize(spectrum); ++k) {
    auto& [half, inverse_power] = spectrum[k];
    if constexpr (kIsComplex<Scalar>) {
      half = {fourier.bin(points, k), fourier.bin(points + size, k)};
    } else {
      std::tie(half[0], half[1]) = fourier.real_bins(points, k + 1);
    }
    const float power =
        (half[0].re.square() + half[0].im.square() + half[1].re.square() + half[1].im.square())
            .sum();
    inverse_power = 1 / (power + 1e-12F);
    total += power;
  }
  return total;
}

// Σ_f weight · (a b̄, a b), with a and b the cross-spectra of the two halves.
struct Scatter {
  double plain = 0;
  Complex squared = 0;
  /// The sum of the squared terms, which bounds the variance.
  double spread = 0;

  /// The share of `power` and its error. Complex mixing may give a pair any one phase, so there
  /// the narrowest direction counts.
  [[nodiscard]] std::pair<double, double> out_of_phase(bool is_complex, double power) const {
    const double sum = is_complex ? (plain - std::abs(squared)) / 2 : plain;
    return {4 * sum / power, 4 * std::sqrt(spread) / power};
  }
};

// The first of `sums` weighs by the power of x, the second by that of y.
template <class Scalar>
void add_frequencies(const Halves* x, const Halves* y, Index count, std::array<Scatter, 2>& sums) {
  for (Index k = 0; k < count; ++k) {
    const auto imaginary = [&](int h) -> double {
      return (x[k].half[h].im * y[k].half[h].re - x[k].half[h].re * y[k].half[h].im).sum();
    };
    const auto real = [&](int h) -> double {
      if constexpr (!kIsComplex<Scalar>) return 0;
      return (x[k].half[h].re * y[k].half[h].re + x[k].half[h].im * y[k].half[h].im).sum();
    };
    const Complex a(real(0), imaginary(0));
    const Complex b(real(1), imaginary(1));
    const double plain = a.imag() * b.imag() + (kIsComplex<Scalar> ? a.real() * b.real() : 0);
    for (const int side : {0, 1}) {
      const double weight = (side == 0 ? y : x)[k].inverse_power;
      sums[side].plain += weight * plain;
      sums[side].spread += (weight * plain) * (weight * plain);
      if constexpr (kIsComplex<Scalar>) sums[side].squared += weight * (a * b);
    }
  }
}

}  // namespace

template <class Scalar>
LaggedCoherence lagged_coherence(const SignalRows& signals, Execution& execution) {
  constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  const Index n = signals.rows() / kParts;
  LaggedCoherence coherence{Eigen::MatrixXd::Zero(n, n), Eigen::MatrixXd::Zero(n, n)};
  // The longest segments that overlap by at most half, so that late echoes fall inside them.
  const auto length = static_cast<Index>(std::bit_floor<std::size_t>(signals.cols() / kStrip));
  if (length < kShortestSegment || n < 2) return coherence;
  const FourierBatch fourier(length);
  const Eigen::ArrayXf window = Eigen::ArrayXf::LinSpaced(length + 1, 0, std::numbers::pi_v<float>)
                                    .head(length)
                                    .sin()
                                    .square();

  const Index n_bins = length * kParts / 2;
  const auto spectra = std::make_unique_for_overwrite<Halves[]>(n * n_bins);
  Eigen::VectorXd power(n);
  execution.for_each(n, 200 * static_cast<double>(signals.size()), [&](Index i) {
    power(i) = 1e-12 + transform<Scalar>(signals.middleRows(kParts * i, kParts), window, fourier,
                                         std::span(&spectra[i * n_bins], n_bins));
  });

  // A few signals and frequencies at a time stay in cache while the others go by.
  constexpr Index kRows = 16;
  const Index span = std::min<Index>(n_bins, 64);
  for (Index first = 0; first < n; first += kRows) {
    const Index last = std::min(n, first + kRows);
    const double flops = 400 * static_cast<double>((last - first) * last * n_bins);
    execution.for_each(last - 1, flops, [&](Index j) {
      std::array<std::array<Scatter, 2>, kRows> sums{};
      for (Index k = 0; k < n_bins; k += span) {
        for (Index i = std::max(first, j + 1); i < last; ++i) {
          add_frequencies<Scalar>(&spectra[i * n_bins + k], &spectra[j * n_bins + k], span,
                                  sums[i - first]);
        }
      }
      for (Index i = std::max(first, j + 1); i < last; ++i) {
        const auto& [of_i, of_j] = sums[i - first];
        const auto [share, error] = std::min(of_i.out_of_phase(kIsComplex<Scalar>, power(i)),
                                             of_j.out_of_phase(kIsComplex<Scalar>, power(j)));
        coherence.share(i, j) = coherence.share(j, i) = share;
        coherence.error(i, j) = coherence.error(j, i) = error;
      }
    });
    execution.poll();
  }
  return coherence;
}

template LaggedCoherence lagged_coherence<double>(const SignalRows&, Execution&);
template LaggedCoherence lagged_coherence<Complex>(const SignalRows&, Execution&);

}  // namespace unbraid
