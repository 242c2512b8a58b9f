#include "independence/significance.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unsupported/Eigen/SpecialFunctions>
#include <vector>

namespace unbraid {

double chi_squared_tail(double statistic, double dof) {
  if (dof <= 0 || statistic <= 0) return 1;
  return std::isinf(statistic) ? 0 : Eigen::numext::igammac(dof / 2, statistic / 2);
}

double WeightedChiSquared::tail(double statistic) const {
  if (sum_of_cubes <= 0) return 1;
  const double scale = sum_of_cubes / sum_of_squares;
  const double dof = sum_of_squares / (scale * scale);
  return chi_squared_tail(dof + (statistic - sum) / scale, dof);
}

Eigen::MatrixXd corrected_for_pairs(const Eigen::MatrixXd& p_values) {
  std::vector<std::tuple<double, Index, Index>> pairs;
  for (Index j = 0; j < p_values.cols(); ++j) {
    for (Index i = j + 1; i < p_values.rows(); ++i) pairs.emplace_back(p_values(i, j), i, j);
  }
  std::ranges::sort(pairs);
  Eigen::MatrixXd corrected = Eigen::MatrixXd::Ones(p_values.rows(), p_values.cols());
  auto remaining = static_cast<double>(pairs.size());
  double floor = 0;
  for (const auto& [p, i, j] : pairs) {
    floor = std::clamp(remaining * p, floor, 1.0);
    corrected(i, j) = corrected(j, i) = floor;
    remaining -= 1;
  }
  return corrected;
}

}  // namespace unbraid
