// Liao and Carin's alternating eigen-search: u ← the top eigenvector of Γ(u) = Q(Q(u uᴴ)). The
// objective f is convex in u uᴴ and Γ is its gradient, so no step lowers it. Their Algorithm 3
// bisects on the constraint's multiplier outside this loop, where there is often no root; here that
// happens inside each step, and every iterate is feasible.
#include "methods/jade/eigen_search.hpp"

#include <cmath>

#include "numeric/eigen_step.hpp"

namespace unbraid {

SearchLimits SearchLimits::of(const Options& options, const Samples& samples,
                              double share_of_error) {
  constexpr int kMaxSteps = 200;
  const double error =
      std::sqrt(static_cast<double>(samples.n_signals()) / static_cast<double>(samples.size()));
  return {options.tol.value_or(share_of_error * error), options.max_iter.value_or(kMaxSteps)};
}

template <class Scalar>
Climb<Scalar> climb(const Cumulants<Scalar>& cumulants, const Matrix<Scalar>& basis,
                    const Matrix<Scalar>& form, const Vector<Scalar>& start,
                    const SearchLimits& limits, bool until_boundary) {
  const Matrix<Scalar> local_form = restrict_to(form, basis);
  Climb<Scalar> result{start, {StopReason::max_iter}};
  Matrix<Scalar> slice = cumulants.of_direction(start);
  while (!result.summary.converged() && result.summary.n_iter() < limits.max_steps) {
    const auto step = eigen_step<Scalar>(restrict_to(cumulants.of(slice), basis), local_form,
                                         basis.adjoint() * result.direction);
    result.on_boundary = step.on_boundary;
    if (step.on_boundary && until_boundary) break;
    const Vector<Scalar> next = basis * step.direction;
    const double change = sine_between(result.direction, next);
    Matrix<Scalar> next_slice = cumulants.of_direction(next);
    if (next_slice.squaredNorm() > slice.squaredNorm()) {
      result.direction = next;
      slice = std::move(next_slice);
    } else {
      result.summary.stop_reason = StopReason::precision;
    }
    if (change <= limits.tol) result.summary.stop_reason = StopReason::tolerance;
    result.summary.history.push_back({slice.squaredNorm(), change});
    cumulants.samples().execution().poll();
  }
  result.kurtosis = quadratic(slice, result.direction);
  return result;
}

// Q is self-adjoint, so u_iᴴ Q(B_r) u_j for every r are the coordinates of Q(u_j u_iᴴ). A few
// columns of many therefore need only that many slices of the tensor.
template <class Scalar>
JointDiagonalisation<Scalar> sweep_jointly(const Cumulants<Scalar>& cumulants,
                                           const Matrix<Scalar>& columns,
                                           const JacobiOptions& options) {
  using Pack = Packing<Scalar>;
  constexpr std::size_t kSlicesAtOnce = 64;
  Execution& execution = cumulants.samples().execution();
  CumulantMatrices<Scalar> stack(columns.cols(), Pack::count(columns.rows()));
  std::vector<typename Cumulants<Scalar>::Pair> pairs;
  Index filled = 0;
  Pack::for_each(columns.cols(), [&](Index i, Index j, int part) {
    pairs.emplace_back(columns.col(j), columns.col(i) * Pack::unit(part));
    if (pairs.size() < kSlicesAtOnce && j + 1 < columns.cols()) return;
    for (const auto& slice : cumulants.of_pairs(pairs))
      Pack::write_coordinates(slice, stack.row(filled++));
    pairs.clear();
    execution.poll();
  });
  return joint_diagonalise(stack, options, execution);
}

template Climb<double> climb(const Cumulants<double>&, const Matrix<double>&, const Matrix<double>&,
                             const Vector<double>&, const SearchLimits&, bool);
template Climb<Complex> climb(const Cumulants<Complex>&, const Matrix<Complex>&,
                              const Matrix<Complex>&, const Vector<Complex>&, const SearchLimits&,
                              bool);
template JointDiagonalisation<double> sweep_jointly(const Cumulants<double>&, const Matrix<double>&,
                                                    const JacobiOptions&);
template JointDiagonalisation<Complex> sweep_jointly(const Cumulants<Complex>&,
                                                     const Matrix<Complex>&, const JacobiOptions&);

}  // namespace unbraid
