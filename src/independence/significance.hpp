// From statistics to p-values.
#pragma once

#include <unbraid/types.hpp>

namespace unbraid {

/// P(χ² ≥ statistic); 1 for no degrees of freedom.
double chi_squared_tail(double statistic, double dof);

/// The law of Σ w_k χ²₁, known by the sums of the weights' first three powers.
struct WeightedChiSquared {
  double sum = 0;
  double sum_of_squares = 0;
  double sum_of_cubes = 0;

  /// By the shifted and scaled χ² with the same three moments.
  [[nodiscard]] double tail(double statistic) const;
};

/// Holm's correction of a symmetric matrix of p-values for the number of pairs.
Eigen::MatrixXd corrected_for_pairs(const Eigen::MatrixXd& p_values);

}  // namespace unbraid
