// The unitary matrix that makes a set of Hermitian matrices as diagonal as possible.
#pragma once

#include <unbraid/options.hpp>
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

  static JacobiOptions of(const Options& options) {
    const JacobiOptions defaults{};
    return {options.tol.value_or(defaults.tol), options.max_iter.value_or(defaults.max_sweeps)};
  }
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

}  // namespace unbraid
