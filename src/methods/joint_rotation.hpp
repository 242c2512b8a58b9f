// What the methods that end in a joint diagonalisation share.
#pragma once

#include <string_view>

#include "methods/method.hpp"
#include "numeric/dense.hpp"
#include "numeric/joint_diagonalisation.hpp"

namespace unbraid {

/// `tol` bounds a sweep's largest sine, and `max_iter` counts sweeps.
inline JacobiOptions jacobi_options(const Options& options) {
  const JacobiOptions defaults{};
  return {options.tol.value_or(defaults.tol), options.max_iter.value_or(defaults.max_sweeps)};
}

/// The rotation that diagonalises `matrices_of(samples)`, from the user's start if there is one.
/// `stage` names the making of the matrices for the progress callback.
template <class Scalar, class MatricesOf>
Solution<Scalar> joint_rotation(const Problem<Scalar>& problem, std::string_view stage,
                                const MatricesOf& matrices_of) {
  Execution& execution = problem.samples.execution();
  const bool has_start = problem.start.size() > 0;
  const Matrix<Scalar> start = has_start ? orthonormalise_rows(problem.start) : Matrix<Scalar>();
  execution.begin(stage);
  auto matrices = matrices_of(has_start ? problem.samples.projected(start) : problem.samples);

  execution.begin("rotating");
  const auto joint = joint_diagonalise(matrices, jacobi_options(problem.options), execution);
  return {has_start ? multiply(joint.rotation, start) : joint.rotation, joint.summary};
}

}  // namespace unbraid
