// Mean and correlation of the channels, from one pass in float64.
#pragma once

#include "passes/scalar_rows.hpp"
#include "whitening/pilot.hpp"

namespace unbraid {

template <class Scalar>
struct ChannelStatistics {
  Vector<Scalar> mean;
  /// Standard deviations, dividing by the number of samples.
  Eigen::VectorXd deviation;
  /// A constant channel has a row and a column of zeros.
  Matrix<Scalar> correlation;
};

/// Refuses NaN and infinity.
template <class Scalar>
ChannelStatistics<Scalar> channel_statistics(const SampleStream& x, const Pilot& pilot,
                                             Execution& execution);

template <class Scalar>
struct CentredMoments {
  Vector<Scalar> mean;
  Matrix<Scalar> covariance;
};

/// In float64, of signals whose mean is already small.
template <class Scalar>
CentredMoments<Scalar> centred_moments(const Samples& samples);

/// scale ⊙ (x − mean), with one entry of each a channel.
template <class Scalar>
Samples standardise(const SampleStream& x, const Vector<Scalar>& mean, const Eigen::VectorXd& scale,
                    Execution& execution);

/// 1 / value, and 0 for 0.
inline Eigen::VectorXd reciprocal(const Eigen::VectorXd& values) {
  return (values.array() > 0).select(values.cwiseInverse(), 0);
}

}  // namespace unbraid
