// Each component's expected SIR, and the components that nothing tells apart.
#pragma once

#include <optional>
#include <unbraid/method_options.hpp>

#include "quality/diagnosis/misfit.hpp"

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
  Misfit misfit = Misfit::none;
};

/// `leak` is the power of the other sources over that of a component's own.
double to_sir_db(double leak, Index n_sources);

/// `echoes`, components × components, is a floor under each pair's leakage.
template <class Scalar>
Separation estimate_separation(const Outputs& outputs, const Origin& origin,
                               const Eigen::MatrixXd& echoes);

}  // namespace unbraid
