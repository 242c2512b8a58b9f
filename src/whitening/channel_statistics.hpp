// Mean and correlation of the channels, from one pass in float64.
#pragma once

#include "passes/samples.hpp"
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

/// One entry a real row of `Samples`.
template <class Scalar>
Eigen::VectorXd by_row(const Vector<Scalar>& values) {
  return Eigen::Map<const Eigen::VectorXd>(reinterpret_cast<const double*>(values.data()),
                                           values.size() * (kIsComplex<Scalar> ? 2 : 1));
}

/// And back.
template <class Scalar>
Vector<Scalar> by_channel(const Eigen::VectorXd& rows) {
  return Eigen::Map<const Vector<Scalar>>(reinterpret_cast<const Scalar*>(rows.data()),
                                          rows.size() / (kIsComplex<Scalar> ? 2 : 1));
}

/// 1 / value, and 0 for 0.
inline Eigen::VectorXd reciprocal(const Eigen::VectorXd& values) {
  return (values.array() > 0).select(values.cwiseInverse(), 0);
}

}  // namespace unbraid
