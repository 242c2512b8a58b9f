// The inverse of a Hessian that couples each E_ij with E_ji alone.
#pragma once

#include <unbraid/types.hpp>

namespace unbraid {

/// `value` in the real part, and in the imaginary one if there is one.
template <class Scalar>
Scalar both_parts(double value) {
  if constexpr (kIsComplex<Scalar>) {
    return {value, value};
  } else {
    return value;
  }
}

template <class Scalar>
class BlockPreconditioner {
 public:
  BlockPreconditioner() = default;
  /// The blocks are [h_ij, c_ij; c_ij, h_ji], with eigenvalues raised to `floor`; an empty c is 1.
  /// Columns of h beyond the square stand alone. `skew` confines E to skew-Hermitian matrices.
  BlockPreconditioner(const Matrix<Scalar>& h, const Eigen::MatrixXd& c, double floor, bool skew);

  [[nodiscard]] Matrix<Scalar> solve(const Matrix<Scalar>& gradient) const;

 private:
  /// For the real or the imaginary part: E = own ⊙ G + crossed ⊙ Gᵀ.
  struct Part {
    Eigen::MatrixXd own, crossed;

    Part() = default;
    Part(const Eigen::MatrixXd& h, const Eigen::MatrixXd& c, double sign, double floor, bool skew);
    [[nodiscard]] Eigen::MatrixXd solve(const Eigen::MatrixXd& gradient) const;
  };

  Part real_, imaginary_;
};

}  // namespace unbraid
