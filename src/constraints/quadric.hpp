// A constraint as a quadratic form in the direction u of a source y = uᴴ z.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <unbraid/constraints.hpp>

#include "passes/samples.hpp"

namespace unbraid {

/// No direction that is left meets a constraint.
class Infeasible : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// uᴴ · form · u ≤ 0, where form = liftᴴ · outer · lift.
template <class Scalar>
struct Quadric {
  /// Empty for no constraint.
  Matrix<Scalar> form = {};
  /// From u to what is constrained: the mixing column, or for a constraint on the source u itself.
  Matrix<Scalar> lift = {};
  Matrix<Scalar> outer = {};
  bool on_mixing = false;
  /// Says how near one can get, given the least possible `excess`.
  std::function<std::string(double)> shortfall = {};

  [[nodiscard]] bool constrains() const { return form.size() > 0; }

  /// The constraint's value for each column, whatever its scale. It is met at 0 and below.
  [[nodiscard]] Eigen::VectorXd excess(const Matrix<Scalar>& directions) const;

  /// The same constraint on coordinates in an orthonormal `basis`.
  [[nodiscard]] Quadric within(const Matrix<Scalar>& basis) const;

  /// The form's lowest eigenvector: it meets the constraint if anything does.
  [[nodiscard]] Vector<Scalar> lowest() const;

  /// `lowest`; or throws Infeasible, with `context` and how near one can get.
  [[nodiscard]] Vector<Scalar> feasible_point(const std::string& context) const;
};

/// For white `samples` whose covariance with the channels is `dewhitening`. Refuses a constraint
/// that is malformed or does not suit the data. Reference and Band cost one pass.
template <class Scalar>
Quadric<Scalar> make_quadric(const Constraint& constraint, const Samples& samples,
                             const Matrix<Scalar>& dewhitening);

}  // namespace unbraid
