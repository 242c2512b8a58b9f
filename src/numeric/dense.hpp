// Small dense problems, for double and Complex. Eigen's decompositions are compiled only here.
#pragma once

#include <cstdint>
#include <unbraid/types.hpp>

namespace unbraid {

template <class Scalar>
struct Eigensystem {
  /// Ascending, with one unit eigenvector a column.
  Vector<double> values;
  Matrix<Scalar> vectors;
};

/// Of a Hermitian matrix; only its lower triangle is read.
template <class Scalar>
Eigensystem<Scalar> eigh(const Matrix<Scalar>& matrix);

template <class Scalar>
Matrix<Scalar> inverse(const Matrix<Scalar>& matrix);

/// x with matrix · x = right.
template <class Scalar>
Matrix<Scalar> solve(const Matrix<Scalar>& matrix, const Matrix<Scalar>& right);

template <class Scalar>
double log_abs_det(const Matrix<Scalar>& matrix);

/// (W Wᴴ)^(−1/2) W: the nearest matrix with orthonormal rows.
template <class Scalar>
Matrix<Scalar> orthonormalise_rows(const Matrix<Scalar>& matrix);

/// A square unitary matrix whose first columns span those of `columns`, in order (the Q of QR).
template <class Scalar>
Matrix<Scalar> complete_basis(const Matrix<Scalar>& columns);

/// A uniformly drawn unitary matrix.
template <class Scalar>
Matrix<Scalar> random_rotation(Index size, std::uint64_t seed);

/// a · b on the dispatched kernels: several times Eigen's portable product from about 16 × 16.
template <class Scalar>
Matrix<Scalar> multiply(const Matrix<Scalar>& a, const Matrix<Scalar>& b);

}  // namespace unbraid
