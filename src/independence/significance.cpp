#include "independence/significance.hpp"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <tuple>
#include <vector>

namespace unbraid {

double chi_squared_tail(double statistic, double dof) {
  if (dof <= 0 || statistic <= 0) return 1;
  using namespace boost::math::policies;
  using Quiet = policy<promote_double<false>, domain_error<ignore_error>,
                       overflow_error<ignore_error>, evaluation_error<ignore_error>>;
  return std::isinf(statistic) ? 0 : boost::math::gamma_q(dof / 2, statistic / 2, Quiet());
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
