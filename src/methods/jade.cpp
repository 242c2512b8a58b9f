// Maximises Σ_r ‖diag(W Q(B_r) Wᴴ)‖² over unitary W (Cardoso and Souloumiac, 1993). All the
// cumulant matrices are used, not only the leading eigen-matrices, so the criterion is exact.
#include "methods/jade.hpp"

#include "methods/jade/cumulant_matrices.hpp"
#include "methods/joint_rotation.hpp"

namespace unbraid {

template <class Scalar>
Solution<Scalar> jade(const Problem<Scalar>& problem) {
  return joint_rotation(problem, "cumulants", cumulant_matrices<Scalar>);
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
