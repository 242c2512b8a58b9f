// What the gradient of a signal's kurtosis needs, for several signals at once.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

struct CubeMoments {
  /// E[z (|y|² y)ᵀ] of the rows: a column for each row of y.
  Eigen::MatrixXd cross;
  /// E[(|y|² y)²], for each row of y.
  Eigen::VectorXd sixth;
};

/// For y = projection · z. If z is complex, so is y, with two rows a signal.
CubeMoments cube_moments(const Samples& samples, const Eigen::MatrixXd& projection);

}  // namespace unbraid
