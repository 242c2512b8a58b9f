// The directions in which the data holds more than its own rounding.
#pragma once

#include "whitening/channel_statistics.hpp"

namespace unbraid {

/// Found on the correlation matrix, so it does not depend on the channels' units.
template <class Scalar>
struct SignalSpace {
  Vector<Scalar> mean;
  /// Standard deviations; 0 marks a flat channel.
  Eigen::VectorXd deviation;
  /// Rank × channels: whitens the channels once each is divided by its deviation. And back.
  Matrix<Scalar> forward;
  Matrix<Scalar> backward;

  [[nodiscard]] Index rank() const { return forward.rows(); }
};

template <class Scalar>
SignalSpace<Scalar> signal_space(const SampleStream& x, Execution& execution);

}  // namespace unbraid
