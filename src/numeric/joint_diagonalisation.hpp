// The unitary matrix that makes a set of Hermitian matrices as diagonal as possible.
#pragma once

#include <unbraid/progress.hpp>
#include <unbraid/types.hpp>
#include <vector>

#include "numeric/hermitian_stack.hpp"
#include "runtime/execution.hpp"

namespace unbraid {

struct JacobiOptions {
  /// Stop after a sweep in which no rotation's sine exceeds this.
  double tol = 1e-5;
  int max_sweeps = 500;
  /// Whether each sweep counts as an iteration for the progress callback.
  bool report = true;
};

template <class Scalar>
struct JointDiagonalisation {
  /// rotation · M · rotationᴴ is nearly diagonal for every M.
  Matrix<Scalar> rotation;
  /// One iteration a sweep: the sum of the squared diagonals, and the largest sine.
  FitSummary summary;
  double start_objective = 0;
};

/// Rotates a `stack` of floats in place.
template <class Scalar, class Real>
JointDiagonalisation<Scalar> joint_diagonalise(HermitianStack<Scalar, Real>& stack,
                                               const JacobiOptions& options, Execution& execution);

/// In double. Only the lower triangles are read.
template <class Scalar>
JointDiagonalisation<Scalar> joint_diagonalise(const std::vector<Matrix<Scalar>>& matrices,
                                               const JacobiOptions& options, Execution& execution);

/// For each R, half of R + Rᴴ and, if complex, of i (R − Rᴴ). Of a lagged covariance, only the
/// latter tells a frequency from its negative.
template <class Scalar>
std::vector<Matrix<Scalar>> hermitian_parts(const std::vector<Matrix<Scalar>>& matrices) {
  std::vector<Matrix<Scalar>> parts;
  for (const Matrix<Scalar>& matrix : matrices) {
    parts.emplace_back((matrix + matrix.adjoint()) / 2);
    if constexpr (kIsComplex<Scalar>) {
      parts.emplace_back((matrix - matrix.adjoint()) * Complex(0, 0.5));
    }
  }
  return parts;
}

}  // namespace unbraid
