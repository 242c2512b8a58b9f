// Maximises Σ_r ‖diag(W Q(B_r) Wᴴ)‖² over unitary W (Cardoso and Souloumiac, 1993). All the
// cumulant matrices are used, not only the leading eigen-matrices, so the criterion is exact.
#include "methods/jade.hpp"

#include "methods/jade/cumulant_matrices.hpp"
#include "numeric/dense.hpp"
#include "numeric/joint_diagonalisation.hpp"

namespace unbraid {

template <class Scalar>
Solution<Scalar> jade(const Problem<Scalar>& problem) {
  Execution& execution = problem.samples.execution();
  const bool has_start = problem.start.size() > 0;
  const Matrix<Scalar> start = has_start ? orthonormalise_rows(problem.start) : Matrix<Scalar>();
  execution.begin("cumulants");
  auto stack =
      cumulant_matrices<Scalar>(has_start ? problem.samples.projected(start) : problem.samples);

  execution.begin("rotating");
  const auto joint = joint_diagonalise(stack, JacobiOptions::of(problem.options), execution);
  return {has_start ? multiply(joint.rotation, start) : joint.rotation, joint.summary};
}

template <class Scalar>
Matrix<Scalar> jade_rotation(const Samples& samples) {
  auto stack = cumulant_matrices<Scalar>(samples);
  constexpr JacobiOptions kRough{.tol = 2e-3, .max_sweeps = 20, .report = false};
  return joint_diagonalise(stack, kRough, samples.execution()).rotation;
}

template Solution<double> jade(const Problem<double>&);
template Solution<Complex> jade(const Problem<Complex>&);
template Matrix<double> jade_rotation<double>(const Samples&);
template Matrix<Complex> jade_rotation<Complex>(const Samples&);

}  // namespace unbraid
