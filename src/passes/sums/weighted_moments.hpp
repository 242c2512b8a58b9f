// Second moments weighted by a quadratic form: one slice of the fourth moments.
#pragma once

#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

/// The weight (left · y)ᵀ(right · y). An empty `right` is the identity.
struct QuadraticWeight {
  Eigen::MatrixXd left;
  Eigen::MatrixXd right;

  auto fields(this auto& self) { return std::tie(self.left, self.right); }
};

/// E[weight · y yᵀ] for each weight, from one pass.
std::vector<Eigen::MatrixXd> weighted_moments(const Samples& samples,
                                              const std::vector<QuadraticWeight>& weights);

}  // namespace unbraid
