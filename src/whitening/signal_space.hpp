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
  /// The correlation's eigenvalues, descending, and its eigenvectors: channels × rank.
  Eigen::VectorXd values;
  Matrix<Scalar> vectors;

  [[nodiscard]] Index rank() const { return values.size(); }
};

template <class Scalar>
SignalSpace<Scalar> signal_space(const SampleStream& x, Execution& execution);

}  // namespace unbraid
