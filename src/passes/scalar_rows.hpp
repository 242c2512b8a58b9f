// Between matrices of signals, real or complex, and the real rows that passes work on.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// The real matrix that acts on the rows as `matrix` does on the signals.
template <class Scalar>
Eigen::MatrixXd on_rows(const Matrix<Scalar>& matrix) {
  if constexpr (kIsComplex<Scalar>) {
    return as_real(matrix);
  } else {
    return matrix;
  }
}

/// E[a bᴴ] of the signals, from E[a bᵀ] of their rows.
template <class Scalar>
Matrix<Scalar> of_signals(const Eigen::MatrixXd& row_moments) {
  if constexpr (kIsComplex<Scalar>) {
    return hermitian_moments(row_moments);
  } else {
    return row_moments;
  }
}

/// One entry a real row of `Samples`.
template <class Scalar>
Eigen::VectorXd by_row(const Vector<Scalar>& values) {
  return Eigen::Map<const Eigen::VectorXd>(reinterpret_cast<const double*>(values.data()),
                                           values.size() * (kIsComplex<Scalar> ? 2 : 1));
}

/// And back.
template <class Scalar>
Vector<Scalar> by_channel(const Eigen::VectorXd& rows) {
  return Eigen::Map<const Vector<Scalar>>(reinterpret_cast<const Scalar*>(rows.data()),
                                          rows.size() / (kIsComplex<Scalar> ? 2 : 1));
}

}  // namespace unbraid
