// The basic pass: multiply, apply a score function, accumulate the outer product.
#pragma once

#include "passes/sums/row_scores.hpp"

namespace unbraid {

/// Means over the samples, by rows.
struct ScoreMoments {
  /// E[ψ_i y_j].
  Eigen::MatrixXd cross;
  /// E[ψ′_i y_j²], or empty.
  Eigen::MatrixXd curvature;
  /// E[G_i], E[ψ′_i], E[y_i²], E[f_i] of a table, and E[∂ψ_i/∂y_{i+1}] of a radial score.
  Eigen::VectorXd loss, slope, power, score, twist;
};

/// One score a row. The curvature costs half as much again.
ScoreMoments score_moments(const Samples& samples, const std::vector<Score>& scores,
                           bool with_curvature = false);

}  // namespace unbraid
