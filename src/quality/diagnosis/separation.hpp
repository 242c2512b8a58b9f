// Each component's expected SIR, and the components that nothing tells apart.
#pragma once

#include <optional>
#include <unbraid/method_options.hpp>

#include "quality/diagnosis/outputs.hpp"

namespace unbraid {

/// What is known of how a matrix came about.
struct Origin {
  /// Unset for another tool's matrix.
  std::optional<Method> method = {};
  bool converged = true;

  [[nodiscard]] bool may_use_time() const {
    return !method || method == Method::sobi || method == Method::temporal ||
           method == Method::unified;
  }
  /// Whether the fit reached the optimum of densities that it fitted to the sources.
  [[nodiscard]] bool is_efficient() const {
    return converged &&
           (method == Method::adaptive || method == Method::temporal || method == Method::unified);
  }
};

struct Separation {
  Eigen::VectorXd sir_db;
  /// What sampling noise alone would leave: the most that any method could reach.
  Eigen::VectorXd attainable_db;
  /// Components × components: the leakage that is beyond doubt.
  Eigen::MatrixXd certain_leaks;
  std::vector<Index> unidentifiable;
  Index n_outliers = 0;
};

/// `known_leaks`, components × components, is a floor under each pair's leakage.
template <class Scalar>
Separation estimate_separation(const Outputs& outputs, const Origin& origin,
                               const Eigen::MatrixXd& known_leaks);

}  // namespace unbraid
