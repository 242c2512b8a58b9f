// From channels to uncorrelated signals of unit variance.
#pragma once

#include <unbraid/options.hpp>

#include "passes/samples.hpp"

namespace unbraid {

template <class Scalar>
struct Whitening {
  Vector<Scalar> mean;
  /// Signals × channels, and Cov(x, z).
  Matrix<Scalar> forward;
  Matrix<Scalar> backward;
  /// What each channel is multiplied by before variances are compared. It is the same for all
  /// channels in like units, and makes the total variance 1.
  Eigen::VectorXd weights;
  Index rank = 0;
};

/// Follows `options.n_components` and `options.whiten`.
template <class Scalar>
Whitening<Scalar> whiten(const SampleStream& x, const Options& options, Execution& execution);

/// unmixing · (x − mean), with the scaling and the precision that float32 tiles need for it.
/// `mixing` leads back to the channels, and so tells how large they are.
template <class Scalar>
Samples unmixed(const SampleStream& x, const Vector<Scalar>& mean, const Matrix<Scalar>& unmixing,
                const Matrix<Scalar>& mixing, Execution& execution);

/// The factor of modulus 1 that makes the largest entry real and positive.
template <class Scalar>
Scalar aligning_phase(const Vector<Scalar>& pattern) {
  Index largest = 0;
  const double size = std::sqrt(pattern.cwiseAbs2().maxCoeff(&largest));
  return size > 0 ? Eigen::numext::conj(pattern(largest)) / size : Scalar(1);
}

}  // namespace unbraid
