// How the samples vary with a signal that goes with them.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// E[y rᵀ] for r = scale ⊙ (companion − centre), in double. A complex companion has two rows.
Eigen::MatrixXd companion_moments(const Samples& samples, const SampleBlock& companion,
                                  const Eigen::VectorXd& centre, const Eigen::VectorXd& scale);

}  // namespace unbraid
