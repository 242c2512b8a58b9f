// What still ties the components together.
#pragma once

#include <unbraid/independence.hpp>

#include "quality/diagnosis/outputs.hpp"

namespace unbraid {

struct Dependence {
  IndependenceTest test;
  bool instantaneous = true;
  /// The rest is components × components. How closely a pair's values, and its waveforms at a lag,
  /// go together; 1 is enough for a group.
  Eigen::MatrixXd value_ties;
  Eigen::MatrixXd lagged_ties;
  /// Leakage that no matrix can remove: the power with which one component echoes in another.
  Eigen::MatrixXd echoes;
};

template <class Scalar>
Dependence find_dependence(const Outputs& outputs);

/// Largest first, each in ascending order. Values that are tied by mere leakage make no group.
std::vector<std::vector<Index>> dependent_groups(const Dependence& dependence,
                                                 const Eigen::MatrixXd& leaks,
                                                 Execution& execution);

}  // namespace unbraid
