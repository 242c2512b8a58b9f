// Delays and echoes.
//
// An instantaneous mixture of independent sources has real cross-spectra, whatever the unmixing
// matrix, the noise or the number of sources. One source with several directions, such as a heart,
// makes them complex only within its own group. Delays and echoes leave no way to split the outputs
// into groups with real cross-spectra between them.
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

/// About the least, over all splits of the signals in two, of the coherence across the split for
/// each signal of its smaller side.
double weakest_split(const Eigen::MatrixXd& coherence);

}  // namespace unbraid
