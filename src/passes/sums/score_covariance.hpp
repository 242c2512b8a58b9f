// How the rows' scores vary together.
#pragma once

#include "passes/sums/row_scores.hpp"

namespace unbraid {

struct ScoreCovariance {
  /// Cov(ψ_i, ψ_j).
  Eigen::MatrixXd covariance;
  /// E[∂ψ_i/∂y_j]: diagonal, but for the two rows of a radial score.
  Eigen::MatrixXd slope;
};

/// One score a row.
ScoreCovariance score_covariance(const Samples& samples, const std::vector<Score>& scores);

}  // namespace unbraid
