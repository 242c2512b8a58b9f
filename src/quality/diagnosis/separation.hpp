// Each component's expected SIR, and the components that nothing tells apart.
#pragma once

#include "quality/diagnosis/outputs.hpp"

namespace unbraid {

struct Separation {
  Eigen::VectorXd sir_db;
  /// What sampling noise alone would leave: the most that any method could reach.
  Eigen::VectorXd attainable_db;
  /// Components × components: the leakage that is beyond doubt.
  Eigen::MatrixXd certain_leaks;
  std::vector<Index> unidentifiable;
  Index n_outliers = 0;
};

/// `may_use_time` is false for a method that is known to ignore the order of the samples.
/// `known_leaks`, components × components, is a floor under each pair's leakage.
template <class Scalar>
Separation estimate_separation(const Outputs& outputs, bool may_use_time,
                               const Eigen::MatrixXd& known_leaks);

}  // namespace unbraid
