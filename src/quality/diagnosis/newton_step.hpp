// How much of each output is in each other one, from one efficient Newton step.
//
// With y = (I + E) s, the equations E[φ_i conj(y_j)] = 0 give an estimate of E. The error of any
// other estimator is that of the efficient one plus an uncorrelated difference, which is this step.
// So the expected |E_ij|² is the step's square plus its variance.
#pragma once

#include "quality/diagnosis/source_models.hpp"

namespace unbraid {

/// Entry (i, j) is about the power of source j in output i. The diagonals are zero.
struct NewtonStep {
  Eigen::MatrixXd squared_step;
  /// From the step's scatter over contiguous blocks.
  Eigen::MatrixXd variance;
};

NewtonStep newton_step(const Outputs& outputs, const ScoreSet& scores);

}  // namespace unbraid
