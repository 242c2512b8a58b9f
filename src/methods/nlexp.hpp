// NLExp-ICA: a search guided by the independence test, then decorrelating nonlinear expansions.
#pragma once

#include "methods/method.hpp"
#include "numeric/relative_lbfgs.hpp"

namespace unbraid {

Solution<double> nlexp(const Problem<double>& problem);

/// J = ½ Σ Cov(f(y_i), g(y_j))² over all expansions f, g and all i ≠ j, at y = W z.
Evaluation<double> nlexp_objective(const Samples& z, const std::vector<Expansion>& expansions,
                                   const Eigen::MatrixXd& w);

}  // namespace unbraid
