#include "quality/diagnosis/reference.hpp"

#include <algorithm>

#include "methods/method.hpp"
#include "numeric/dense.hpp"

namespace unbraid {
namespace {

// The reference need only be as near its optimum as a share of the sampling noise.
constexpr double kTol = 0.1;
constexpr int kMaxIter = 300;
// Of the Gram matrix of unit rows. Another tool's rows may repeat, and then make no start.
constexpr double kSingular = 1e-6;
// Two standard errors, squared.
constexpr double kDoubt = 4;

template <class Scalar>
Basis<Scalar> fit_reference(const Basis<Scalar>& basis, const Samples& held) {
  const Index n = basis.rows.rows();
  const Index k = basis.is_reduced ? basis.n_components : n;
  Basis<Scalar> reference{basis.rows, k, basis.is_reduced};
  if (k == 1) return reference;
  Matrix<Scalar> space = Matrix<Scalar>::Identity(n, n);
  if (k < n) space = complete_basis<Scalar>(basis.rows.topRows(k).adjoint()).leftCols(k).adjoint();
  Matrix<Scalar> start = multiply<Scalar>(basis.rows.topRows(k), space.adjoint());
  if (eigh(multiply<Scalar>(start, start.adjoint())).values(0) < kSingular) start.resize(0, 0);

  // Its iterations are no part of the diagnosis's progress.
  Execution quiet(held.execution().n_threads(), [&](const Progress&) {
    held.execution().poll();
    return true;
  });
  const Samples z(held.projected(space).collect(), held.is_complex(), quiet, held.timeline());
  const Options options{.max_iter = kMaxIter, .tol = kTol};
  const Matrix<Scalar> found =
      run_method<Scalar>(Method::unified, {z, {}, start, options}).unmixing;
  reference.rows.topRows(k) = multiply<Scalar>(found.rowwise().normalized(), space);
  return reference;
}

}  // namespace

template <class Scalar>
void hold_to_reference(Separation& separation, const Basis<Scalar>& basis, const Samples& held) {
  const Basis<Scalar> reference = fit_reference(basis, held);
  const Index m = reference.n_components;
  const Separation best = estimate_separation<Scalar>(
      outputs_of(reference, {held, held}), {Method::unified}, Eigen::MatrixXd::Zero(m, m));
  separation.misfit = best.misfit;

  // Entry (i, j) is the share of the reference's source j in component i.
  const Index k = basis.n_components;
  Eigen::MatrixXd shares =
      multiply<Scalar>(basis.rows.topRows(k), inverse(reference.rows)).leftCols(m).cwiseAbs2();
  if (!shares.allFinite()) return;
  shares.array().colwise() /= shares.rowwise().sum().array();
  const Eigen::VectorXd errors = shares * Eigen::pow(10, -best.sir_db.array() / 10).matrix();
  Eigen::MatrixXd overlaps = multiply<double>(shares, shares.transpose());
  overlaps.diagonal().setZero();
  for (Index i = 0; i < k; ++i) {
    Index source = 0;
    const double distance = 1 / shares.row(i).maxCoeff(&source) - 1;
    const double certain = distance - kDoubt * errors(i);
    if (certain <= 0) continue;
    separation.sir_db(i) = std::min(separation.sir_db(i), to_sir_db(certain, basis.rows.rows()));
    separation.attainable_db(i) = best.sir_db(source);
    separation.certain_leaks.row(i) =
        separation.certain_leaks.row(i).cwiseMax(certain / distance * overlaps.row(i));
  }
}

template void hold_to_reference(Separation&, const Basis<double>&, const Samples&);
template void hold_to_reference(Separation&, const Basis<Complex>&, const Samples&);

}  // namespace unbraid
