#include "numeric/dense.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <random>

namespace unbraid {

template <class Scalar>
Eigensystem<Scalar> eigh(const Matrix<Scalar>& matrix) {
  const Eigen::SelfAdjointEigenSolver<Matrix<Scalar>> solver(matrix);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

template <class Scalar>
Matrix<Scalar> solve(const Matrix<Scalar>& matrix, const Matrix<Scalar>& right) {
  return matrix.partialPivLu().solve(right);
}

template <class Scalar>
Matrix<Scalar> inverse(const Matrix<Scalar>& matrix) {
  return solve<Scalar>(matrix, Matrix<Scalar>::Identity(matrix.rows(), matrix.cols()));
}

template <class Scalar>
double log_abs_det(const Matrix<Scalar>& matrix) {
  return matrix.partialPivLu().matrixLU().diagonal().array().abs().log().sum();
}

template <class Scalar>
Matrix<Scalar> complete_basis(const Matrix<Scalar>& columns) {
  return columns.householderQr().householderQ();
}

template <class Scalar>
Matrix<Scalar> random_rotation(Index size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  Matrix<Scalar> matrix(size, size);
  for (Scalar& entry : matrix.reshaped()) {
    entry = normal(random);
    if constexpr (kIsComplex<Scalar>) entry.imag(normal(random));
  }
  return orthonormalise_rows(matrix);
}

template Eigensystem<double> eigh(const Matrix<double>&);
template Eigensystem<Complex> eigh(const Matrix<Complex>&);
template Matrix<double> solve(const Matrix<double>&, const Matrix<double>&);
template Matrix<Complex> solve(const Matrix<Complex>&, const Matrix<Complex>&);
template Matrix<double> inverse(const Matrix<double>&);
template Matrix<Complex> inverse(const Matrix<Complex>&);
template double log_abs_det(const Matrix<double>&);
template double log_abs_det(const Matrix<Complex>&);
template Matrix<double> complete_basis(const Matrix<double>&);
template Matrix<Complex> complete_basis(const Matrix<Complex>&);
template Matrix<double> random_rotation(Index, std::uint64_t);
template Matrix<Complex> random_rotation(Index, std::uint64_t);

}  // namespace unbraid
