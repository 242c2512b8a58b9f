// The top eigenvector under one quadratic constraint.
#pragma once

#include <unbraid/types.hpp>

namespace unbraid {

template <class Scalar>
struct EigenStep {
  Vector<Scalar> direction;
  /// Whether the constraint holds it back: its multiplier μ is positive.
  bool on_boundary = false;
};

/// wᴴ M w, for a Hermitian M.
template <class Scalar>
double quadratic(const Matrix<Scalar>& matrix, const Vector<Scalar>& w) {
  return std::real(w.dot(matrix * w));
}

/// The unit w that maximises wᴴ · gain · w subject to wᴴ · form · w ≤ 0. An empty `form` is no
/// constraint. `feasible` is a unit vector that meets it, and the result is never worse.
template <class Scalar>
EigenStep<Scalar> eigen_step(const Matrix<Scalar>& gain, const Matrix<Scalar>& form,
                             const Vector<Scalar>& feasible);

/// basisᴴ · matrix · basis. An empty matrix stays empty.
template <class Scalar>
Matrix<Scalar> restrict_to(const Matrix<Scalar>& matrix, const Matrix<Scalar>& basis);

}  // namespace unbraid
