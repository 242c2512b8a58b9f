// Constraints on a source's samples. Each gives Z G Zᴴ / T; only Source has G as a matrix.
#include <algorithm>
#include <bit>
#include <cmath>

#include "constraints/forms.hpp"
#include "numeric/dense.hpp"
#include "passes/abridged.hpp"
#include "passes/memory_source.hpp"
#include "passes/sums/band_moments.hpp"
#include "passes/sums/companion_moments.hpp"
#include "whitening/blocks.hpp"
#include "whitening/channel_statistics.hpp"

namespace unbraid {
namespace {

// Rows of G that are converted and multiplied at a time.
constexpr Index kSourceBlock = 256;
// Of Z G Zᴴ's size: what the samples' rounding to float may change.
constexpr double kSourceMargin = 1e-6;

// Frequency bins across a band, and between it and 0 Hz, where recordings have most of their power.
constexpr double kBinsAcrossBand = 128;
constexpr double kBinsBelowBand = 16;
constexpr double kFewestBins = 2;
constexpr Index kShortestFrame = 1024;
// Rows × frame, which bounds the memory of a thread.
constexpr Index kLargestFrameValues = Index{1} << 22;

// Signals × samples, from `rows` with two a signal if complex.
Matrix<Complex> as_signals(const Eigen::MatrixXd& rows, bool is_complex) {
  if (!is_complex) return rows;
  return Eigen::Map<const Matrix<Complex>>(reinterpret_cast<const Complex*>(rows.data()),
                                           rows.rows() / 2, rows.cols());
}

// Columns [first, first + count) of a matrix.
Matrix<Complex> columns_of(const SampleBlock& matrix, Index first, Index count) {
  const Eigen::MatrixXd values = real_columns(slice(transposed(matrix), first, count));
  return as_signals(values.transpose(), parts_of(matrix.type) == 2);
}

// E[z r̄] for the reference r, centred and of unit variance.
template <class Scalar>
Vector<Complex> correlations(const SampleBlock& signal, const Samples& samples) {
  const SharedStream source = timed(memory_source(signal), samples.timeline());
  ChannelStatistics<Scalar> statistics;
  try {
    statistics = channel_statistics<Scalar>(*source, Pilot(*source), samples.execution());
  } catch (const std::invalid_argument& error) {
    refuse("Reference's r cannot be used: ", error.what());
  }
  require(statistics.deviation(0) > 0, "Reference's r is constant, so nothing correlates with it");
  const Eigen::VectorXd centre = by_row(statistics.mean);
  const Eigen::VectorXd scale =
      Eigen::VectorXd::Constant(centre.size(), 1 / statistics.deviation(0));
  const Matrix<Complex> parts =
      as_signals(companion_moments(samples, signal, centre, scale), samples.is_complex());
  if (!kIsComplex<Scalar>) return parts.col(0);
  return parts.col(0) - Complex(0, 1) * parts.col(1);
}

Index frame_length(const Band& band, const Samples& samples) {
  const double width = (band.high_hz - band.low_hz) / band.sample_rate;
  const double gap = std::max(band.low_hz, -band.high_hz) / band.sample_rate;
  const double wanted = std::max(kBinsAcrossBand / width, gap > 0 ? kBinsBelowBand / gap : 0);
  const auto longest =
      std::bit_floor(static_cast<std::size_t>(kLargestFrameValues / samples.rows()));
  const double length =
      std::min({wanted, static_cast<double>(longest), 2 * static_cast<double>(samples.size())});
  const Index frame =
      std::max(kShortestFrame, static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(length))));
  const double narrowest = kFewestBins * band.sample_rate / static_cast<double>(frame);
  require(frame >= samples.size() || band.high_hz - band.low_hz >= narrowest, "the band is ",
          band.high_hz - band.low_hz, " Hz wide, but the narrowest that can be resolved is ",
          narrowest, " Hz; widen it, lower the sample rate or set n_components");
  return frame;
}

}  // namespace

void require_shape(const Source& source, Index n_samples) {
  const SampleBlock& g = source.form;
  require(g.n_samples == n_samples && g.n_channels == n_samples, "Source's G is ", g.n_samples,
          " x ", g.n_channels, ", but must be samples x samples, ", n_samples, " x ", n_samples);
}

Form form_of(const Source& source, const ConstrainedData& data) {
  const SampleBlock& g = source.form;
  const Index length = data.samples.size();
  require_shape(source, length);
  Eigen::MatrixXd rows = data.samples.collect().cast<double>();
  const Eigen::VectorXd weights = data.samples.timeline().weights;
  if (weights.size() > 0) rows *= weights.cwiseSqrt().asDiagonal();
  const Matrix<Complex> z = as_signals(rows, data.samples.is_complex());
  Matrix<Complex> form = Matrix<Complex>::Zero(z.rows(), z.rows());
  double asymmetry = 0;
  double largest = 0;
  for (Index first = 0; first < length; first += kSourceBlock) {
    const Index count = std::min(kSourceBlock, length - first);
    const Matrix<Complex> columns = columns_of(g, first, count);
    require(columns.allFinite(), "Source's G contains NaN or infinity");
    const Matrix<Complex> mirror = columns_of(transposed(g), first, count).conjugate();
    asymmetry = std::max(asymmetry, (columns - mirror).cwiseAbs2().maxCoeff());
    largest = std::max(largest, columns.cwiseAbs2().maxCoeff());
    form += multiply<Complex>(multiply(z, columns), z.middleCols(first, count).adjoint());
    data.samples.execution().poll();
  }
  require_hermitian("Source's G", std::sqrt(asymmetry), std::sqrt(largest));
  form = (form + form.adjoint()).eval() / (2 * static_cast<double>(length));
  const double margin = kSourceMargin * form.norm();
  if (eigh(form).values(0) < -2 * margin) form.diagonal().array() += margin;
  return {form, false, "s G s^H of a unit source"};
}

SampleBlock signal_column(const Reference& reference, Index n_samples) {
  SampleBlock signal =
      reference.signal.n_samples == 1 ? transposed(reference.signal) : reference.signal;
  require(signal.n_channels == 1 && signal.n_samples == n_samples, "Reference's r is ",
          signal.n_samples, " x ", signal.n_channels,
          ", but must be a vector with an entry for each of the ", n_samples, " samples");
  return signal;
}

Form form_of(const Reference& reference, const ConstrainedData& data) {
  const SampleBlock signal = signal_column(reference, data.samples.size());
  require_share("min_correlation", reference.min_correlation);
  const Vector<Complex> c = parts_of(signal.type) == 2 ? correlations<Complex>(signal, data.samples)
                                                       : correlations<double>(signal, data.samples);
  return {c * c.adjoint(), false, "correlation", std::pow(reference.min_correlation, 2), true};
}

Form form_of(const Band& band, const ConstrainedData& data) {
  require(std::isfinite(band.sample_rate) && band.sample_rate > 0, "Band's sample_rate is ",
          band.sample_rate, ", but must be positive");
  const double nyquist = band.sample_rate / 2;
  const double lowest = data.samples.is_complex() ? -nyquist : 0;
  require(lowest <= band.low_hz && band.low_hz < band.high_hz && band.high_hz <= nyquist,
          "the band is ", band.low_hz, " to ", band.high_hz, " Hz, but must run upwards within ",
          lowest, " to ", nyquist, " Hz, half the sample rate");
  require_share("min_share", band.min_share);
  const Eigen::MatrixXd moments =
      band_moments(data.samples, band.low_hz / band.sample_rate, band.high_hz / band.sample_rate,
                   frame_length(band, data.samples));
  return {data.samples.is_complex() ? hermitian_moments(moments) : Matrix<Complex>(moments), false,
          "share of the power in the band", band.min_share};
}

}  // namespace unbraid
