// Raising the JADE criterion: one column at a time, or several together.
#pragma once

#include <unbraid/options.hpp>

#include "methods/jade/cumulants.hpp"
#include "numeric/joint_diagonalisation.hpp"

namespace unbraid {

struct SearchLimits {
  /// On the sine of the angle that a column turns in one step.
  double tol;
  int max_steps;

  /// The user's, or by default a small part of the estimate's sampling error.
  static SearchLimits of(const Options& options, const Samples& samples, double share_of_error);
};

/// The sine of the angle between two unit vectors, whatever their phases.
template <class Scalar>
double sine_between(const Vector<Scalar>& a, const Vector<Scalar>& b) {
  return (b - a * a.dot(b)).norm();
}

template <class Scalar>
struct Climb {
  Vector<Scalar> direction;
  /// f = ‖Q(u uᴴ)‖² after each step, and the sine of the step.
  FitSummary summary = {};
  double kurtosis = 0;
  bool on_boundary = false;
};

/// Alternating eigen-search in the span of `basis`. `start` lies in it and meets `form`, which may
/// be empty. With `until_boundary` the search ends as soon as the constraint binds.
template <class Scalar>
Climb<Scalar> climb(const Cumulants<Scalar>& cumulants, const Matrix<Scalar>& basis,
                    const Matrix<Scalar>& form, const Vector<Scalar>& start,
                    const SearchLimits& limits, bool until_boundary = false);

/// Jacobi sweeps over orthonormal `columns`, which become columns · rotationᴴ.
template <class Scalar>
JointDiagonalisation<Scalar> sweep_jointly(const Cumulants<Scalar>& cumulants,
                                           const Matrix<Scalar>& columns,
                                           const JacobiOptions& options);

}  // namespace unbraid
