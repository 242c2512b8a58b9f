// What still ties the components together.
#pragma once

#include <unbraid/independence.hpp>

#include "quality/diagnosis/outputs.hpp"

namespace unbraid {

struct Dependence {
  IndependenceTest test;
  bool instantaneous = true;
  /// Largest first, each in ascending order.
  std::vector<std::vector<Index>> groups;
  /// Components × components: the leakage of pairs that a plain rotation would make independent.
  /// A fit can rest on such a pair, where the Newton step is zero.
  Eigen::MatrixXd blend_leaks;
};

template <class Scalar>
Dependence find_dependence(const Outputs& outputs);

}  // namespace unbraid
