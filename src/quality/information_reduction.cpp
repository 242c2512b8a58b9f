// Mutual-information reduction: a separation's quality where the sources are unknown.
#include <algorithm>
#include <numbers>
#include <unbraid/metrics.hpp>

#include "numeric/dense.hpp"
#include "numeric/require.hpp"
#include "quality/entropy.hpp"
#include "whitening/channel_statistics.hpp"
#include "whitening/data_checks.hpp"

namespace unbraid {
namespace {

// Sorting needs whole signals. They are held in groups of at most this many values, or one a
// thread.
constexpr Index kHeldValues = Index{1} << 22;
constexpr double kSortFlopsPerValue = 200;

// Σ h(row) over the rows of matrix · channels.
template <class Scalar>
double total_entropy(const Samples& channels, const Matrix<Scalar>& matrix, Scratch& scratch) {
  const Index length = channels.size();
  const Index group = std::min(
      matrix.rows(), std::max<Index>(channels.execution().n_threads(), kHeldValues / length));
  // Each row is followed by the room to sort it in.
  const Index most_rows = group * (kIsComplex<Scalar> ? 2 : 1);
  scratch.reset();
  auto* memory = scratch.take<float>(2 * most_rows * length);
  double total = 0;
  for (Index first = 0; first < matrix.rows(); first += group) {
    const Matrix<Scalar> part = matrix.middleRows(first, std::min(group, matrix.rows() - first));
    const Samples signals = channels.projected(part);
    signals.write({memory, SampleType::float32, length, signals.rows(), 1, 2 * length});
    Eigen::VectorXd entropy(signals.rows());
    const double flops = kSortFlopsPerValue * static_cast<double>(signals.rows() * length);
    channels.execution().for_each(signals.rows(), flops, [&](Index row) {
      const std::span both(memory + 2 * row * length, 2 * length);
      const auto values = both.first(length);
      require(std::ranges::adjacent_find(values, std::not_equal_to{}) != values.end(),
              "mutual information is not defined here: a channel or an output is constant");
      entropy(row) = spacing_entropy(values, both.last(length));
    });
    for (const double value : entropy) total += value;
  }
  return total;
}

}  // namespace

template <class Scalar>
double mutual_information_reduction(const BasicSampleSource<Scalar>& x,
                                    const std::type_identity_t<Matrix<Scalar>>& unmixing,
                                    int n_threads, const ProgressCallback& progress) {
  validate_shape(x);
  require_enough_samples(x);
  const Index n = x.n_channels();
  require(unmixing.rows() == n && unmixing.cols() == n, "the unmixing matrix is ", unmixing.rows(),
          " x ", unmixing.cols(),
          ", but mutual-information reduction needs one component for each ", "of the ", n,
          " channels");
  require(unmixing.allFinite(), "the unmixing matrix contains NaN or infinity");

  // The measure ignores the scale of each channel and output, so both are brought into range.
  Execution execution(n_threads, progress);
  const auto statistics = channel_statistics<Scalar>(x, Pilot(x), execution);
  const Samples channels =
      standardise(x, statistics.mean, reciprocal(statistics.deviation), execution);
  Matrix<Scalar> matrix = unmixing * statistics.deviation.asDiagonal();
  matrix = reciprocal(matrix.rowwise().stableNorm()).asDiagonal() * matrix;

  Scratch scratch;
  const double before = total_entropy<Scalar>(channels, Matrix<Scalar>::Identity(n, n), scratch);
  const double after = total_entropy(channels, matrix, scratch);
  const double log_volume = (kIsComplex<Scalar> ? 2 : 1) * log_abs_det(matrix);
  return (before - after + log_volume) / std::numbers::ln2;
}

template double mutual_information_reduction(const SampleSource&, const Matrix<double>&, int,
                                             const ProgressCallback&);
template double mutual_information_reduction(const ComplexSampleSource&, const Matrix<Complex>&,
                                             int, const ProgressCallback&);

}  // namespace unbraid
