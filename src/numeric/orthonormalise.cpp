// The nearest matrix with orthonormal rows, by the scaled Newton-Schulz iteration
//   W ← a (3 − a² W Wᴴ) W / 2.
// It needs only products, which run on the dispatched kernels, and so beats an eigendecomposition.
// With the singular values in [l, 1], a² = 3 / (1 + l + l²) sends both ends to the same new l.
#include <algorithm>
#include <cmath>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

// Taken for the least singular value where nothing better is known. A wrong guess costs only steps.
constexpr double kGuessedLeast = 0.03;
// Enough for a condition number of 1e8.
constexpr int kMostSteps = 40;
// A step squares the error.
constexpr double kOneStepFromExact = 1e-8;

template <class Scalar>
Matrix<Scalar> gram_of(const Matrix<Scalar>& rows) {
  return multiply<Scalar>(rows, rows.adjoint());
}

}  // namespace

template <class Scalar>
Matrix<Scalar> orthonormalise_rows(const Matrix<Scalar>& matrix) {
  Matrix<Scalar> gram = gram_of(matrix);
  // Gershgorin's discs bound the eigenvalues.
  const Eigen::VectorXd sums = gram.cwiseAbs2().cwiseSqrt().colwise().sum();
  const double highest = std::min(sums.maxCoeff(), gram.norm());
  const double lowest = (2 * gram.diagonal().real() - sums).minCoeff();
  Matrix<Scalar> rows = matrix / std::sqrt(highest);
  gram /= highest;
  double least = std::max(std::sqrt(std::max(lowest / highest, 0.0)), kGuessedLeast);

  for (int step = 0; step < kMostSteps; ++step) {
    // At least the largest 1 − σ².
    const double error = (gram - Matrix<Scalar>::Identity(gram.rows(), gram.cols())).norm();
    if (error < 1) least = std::max(least, std::sqrt(1 - error));
    if (least > 0.99 && error > 0.9) least = kGuessedLeast;
    const double a = std::sqrt(3 / (1 + least + least * least));
    gram *= -a * a * a / 2;
    gram.diagonal().array() += 1.5 * a;
    rows = multiply(gram, rows);
    if (error < kOneStepFromExact) return rows;
    least = a * least * (3 - a * a * least * least) / 2;
    gram = gram_of(rows);
  }
  // The rows are dependent, so the nearest matrix is not unique.
  return complete_basis<Scalar>(matrix.adjoint()).leftCols(matrix.rows()).adjoint();
}

template Matrix<double> orthonormalise_rows(const Matrix<double>&);
template Matrix<Complex> orthonormalise_rows(const Matrix<Complex>&);

}  // namespace unbraid
