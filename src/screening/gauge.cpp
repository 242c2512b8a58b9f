#include "screening/gauge.hpp"

#include "methods/start.hpp"
#include "methods/unified/shared_memory.hpp"
#include "numeric/dense.hpp"
#include "passes/scalar_rows.hpp"
#include "passes/sums/covariance.hpp"
#include "whitening/blocks.hpp"

namespace unbraid {
namespace {

constexpr Index kMostCells = Index{1} << 16;
// Sums from other machines stay under a twelfth of the data.
constexpr Index kRemoteValuesPerCell = 256;
// A tone's errors are rounding, and no measure of anything.
constexpr double kLeastErrorVariance = 1e-6;

}  // namespace

template <class Scalar>
Gauge<Scalar>::Gauge(SharedStream sample, bool in_order, Execution& execution)
    : sample_(std::move(sample)),
      in_order_(in_order),
      whitening_(whiten<Scalar>(*sample_, {}, execution)),
      white_(unmixed(*sample_, whitening_.mean, whitening_.forward, whitening_.backward, execution)
                 .subsample(sample_->n_samples(), 0)),
      taps_(in_order ? common_filter(white_) : Eigen::VectorXd::Ones(1)),
      errors_(filtered(white_, taps_)),
      error_covariance_(Matrix<Scalar>::Identity(whitening_.rank, whitening_.rank)),
      rows_{error_covariance_, error_covariance_} {
  if (taps_.size() == 1) return;
  error_covariance_ = of_signals<Scalar>(moments(errors_, Precision::float32).second);
  error_covariance_.diagonal().array() += kLeastErrorVariance;
  const auto [variances, axes] = eigh(error_covariance_);
  rows_[1] = variances.cwiseMax(kLeastErrorVariance).cwiseSqrt().cwiseInverse().asDiagonal() *
             axes.adjoint();
}

template <class Scalar>
Samples Gauge<Scalar>::outputs(bool is_filtered) const {
  return (is_filtered ? errors_ : white_).projected(rows_[is_filtered]);
}

template <class Scalar>
Samples Gauge<Scalar>::outputs_of(const SampleStream& x, bool is_filtered) const {
  if (&x == sample_.get() && !is_recentred_) return white_.projected(rows_[is_filtered]);
  return unmixed(x, whitening_.mean, multiply(rows_[is_filtered], whitening_.forward),
                 whitening_.backward, execution());
}

template <class Scalar>
Loudness Gauge<Scalar>::loudness(const SampleStream& x, bool is_filtered) const {
  const Index affordable = x.n_samples() * x.n_channels() / kRemoteValuesPerCell + 1024;
  Loudness found =
      loudness_of(outputs_of(x, is_filtered), is_filtered ? taps_ : Eigen::VectorXd::Ones(1),
                  x.is_remote() ? std::min(affordable, kMostCells) : kMostCells);
  if (!found.is_finite) require_finite(x);
  return found;
}

template <class Scalar>
Gauge<Scalar> Gauge<Scalar>::turned(const Matrix<Scalar>& components) const {
  const Index n = whitening_.rank;
  const Index k = std::min(components.rows(), n);
  Gauge gauge = *this;
  Matrix<Scalar>& rows = gauge.rows_[0];
  rows.topRows(k) =
      multiply<Scalar>(components.topRows(k), whitening_.backward).rowwise().normalized();
  if (k < n)
    rows.bottomRows(n - k) =
        complete_basis<Scalar>(rows.topRows(k).adjoint()).rightCols(n - k).adjoint();
  const Eigen::VectorXd variances =
      multiply(rows, error_covariance_).cwiseProduct(rows.conjugate()).rowwise().sum().real();
  gauge.rows_[1] = variances.cwiseSqrt().cwiseInverse().asDiagonal() * rows;
  return gauge;
}

template <class Scalar>
Gauge<Scalar> Gauge<Scalar>::roughly_separated(std::uint64_t seed) const {
  // Few outputs can afford many samples, and a far peak shows a small leak.
  const Index n = whitening_.rank;
  const Samples few =
      outputs(true).subsample(std::max(fewest_samples(n), (Index{1} << 20) / (n * n)), seed);
  return turned(
      multiply(multiply(higher_order_start<Scalar>(few, seed), rows_[1]), whitening_.forward));
}

template <class Scalar>
void Gauge<Scalar>::centre_by(Eigen::VectorXd weights) {
  const SharedStream weighted = timed(sample_, {.weights = std::move(weights)});
  const Samples white =
      unmixed(*weighted, whitening_.mean, whitening_.forward, whitening_.backward, execution());
  whitening_.mean +=
      whitening_.backward * by_channel<Scalar>(moments(white, Precision::float32).mean);
  is_recentred_ = true;
}

template <class Scalar>
double Gauge<Scalar>::greatest_rise(const Whitening<Scalar>& other) const {
  const Matrix<Scalar> gains = multiply(whitening_.forward, other.backward);
  return eigh(multiply<Scalar>(gains, gains.adjoint())).values.maxCoeff();
}

template class Gauge<double>;
template class Gauge<Complex>;

}  // namespace unbraid
