// The part of the cross-spectra that no instantaneous mixing explains.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

struct LaggedCoherence {
  /// For each pair, the share of power that each signal has in common with the other out of phase.
  /// Zero where there are too few samples to tell.
  Eigen::MatrixXd share;
  /// Its standard error. That is as large as the share where a single frequency carries it.
  Eigen::MatrixXd error;

  [[nodiscard]] Eigen::MatrixXd beyond_errors(double count) const {
    return (share - count * error).cwiseMax(0);
  }
};

template <class Scalar>
LaggedCoherence lagged_coherence(const SignalRows& signals, Execution& execution);

}  // namespace unbraid
