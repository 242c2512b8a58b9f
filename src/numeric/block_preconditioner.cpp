#include "numeric/block_preconditioner.hpp"

#include <algorithm>
#include <cmath>

namespace unbraid {

template <class Scalar>
BlockPreconditioner<Scalar>::Part::Part(const Eigen::MatrixXd& h, const Eigen::MatrixXd& c,
                                        double sign, double floor, bool skew)
    : own(h.cwiseAbs().cwiseMax(floor).cwiseInverse()),
      crossed(Eigen::MatrixXd::Zero(h.rows(), h.rows())) {
  for (Index j = 0; j < h.rows(); ++j) {
    for (Index i = j; i < h.rows(); ++i) {
      const double coupling = c.size() > 0 ? c(i, j) : 1;
      if (skew) {
        own(i, j) = own(j, i) = 1 / std::max((h(i, j) + h(j, i)) / 2 - coupling, floor);
        continue;
      }
      // A negative curvature still tells over what distance the gradient changes.
      double a = std::abs(h(i, j));
      double b = std::abs(h(j, i));
      if (i == j) {
        own(i, i) = 1 / std::max(a + sign * coupling, floor);
        continue;
      }
      const double square = coupling * coupling;
      const double greatest = (a + b) / 2 + std::sqrt((a - b) * (a - b) / 4 + square);
      const double lift = std::max(floor - (a * b - square) / (greatest + 1e-300), 0.0);
      a += lift;
      b += lift;
      const double determinant = a * b - square;
      own(i, j) = b / determinant;
      own(j, i) = a / determinant;
      crossed(i, j) = crossed(j, i) = -sign * coupling / determinant;
    }
  }
}

template <class Scalar>
Eigen::MatrixXd BlockPreconditioner<Scalar>::Part::solve(const Eigen::MatrixXd& gradient) const {
  const Index n = gradient.rows();
  Eigen::MatrixXd step = own.cwiseProduct(gradient);
  step.leftCols(n) += crossed.cwiseProduct(gradient.leftCols(n).transpose());
  return step;
}

template <class Scalar>
BlockPreconditioner<Scalar>::BlockPreconditioner(const Matrix<Scalar>& h, const Eigen::MatrixXd& c,
                                                 double floor, bool skew)
    : real_(h.real(), c, 1, floor, skew) {
  if constexpr (kIsComplex<Scalar>) imaginary_ = Part(h.imag(), c, -1, floor, skew);
}

template <class Scalar>
Matrix<Scalar> BlockPreconditioner<Scalar>::solve(const Matrix<Scalar>& gradient) const {
  Matrix<Scalar> step = real_.solve(gradient.real());
  if constexpr (kIsComplex<Scalar>) step.imag() = imaginary_.solve(gradient.imag());
  return step;
}

template class BlockPreconditioner<double>;
template class BlockPreconditioner<Complex>;

}  // namespace unbraid
