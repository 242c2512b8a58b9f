// NLExp's two passes. Feature i · K + k is expansion k of signal i, for K expansions.
#pragma once

#include <unbraid/method_options.hpp>
#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

struct ExpansionMoments {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
  /// E[f′(y)] and E[f(y) y] of each feature and its own signal.
  Eigen::VectorXd slope, own_product;
};

ExpansionMoments expansion_moments(const Samples& samples,
                                   const std::vector<Expansion>& expansions);

/// E[ψ_i y_j], with ψ_i = Σ_k (weights · (f − mean))_ik f′_ik and symmetric `weights`.
Eigen::MatrixXd expansion_gradient(const Samples& samples, const std::vector<Expansion>& expansions,
                                   const Eigen::VectorXd& mean, const Eigen::MatrixXd& weights);

}  // namespace unbraid
