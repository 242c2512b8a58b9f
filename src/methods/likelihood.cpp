#include "methods/likelihood.hpp"

#include "numeric/dense.hpp"

namespace unbraid {

template <class Scalar>
Evaluation<Scalar> likelihood(const ScoreMoments& moments, const Matrix<Scalar>& w) {
  Evaluation<Scalar> found;
  const Index n = w.rows();
  if constexpr (kIsComplex<Scalar>) {
    found.loss = moments.loss.sum() / 2;
    found.gradient = hermitian_moments(moments.cross) / 2;
    // Re E_ij adds like parts of y_j to y_i, and Im E_ij the opposite ones.
    found.curvature.resize(moments.curvature.rows() / 2, moments.curvature.cols() / 2);
    for (Index j = 0; j < found.curvature.cols(); ++j) {
      for (Index i = 0; i < n; ++i) {
        const Eigen::Matrix2d parts = moments.curvature.block<2, 2>(2 * i, 2 * j) / 2;
        found.curvature(i, j) = {parts(0, 0) + parts(1, 1), parts(0, 1) + parts(1, 0)};
      }
    }
  } else {
    found.loss = moments.loss.sum();
    found.gradient = moments.cross;
    found.curvature = moments.curvature;
  }
  found.loss -= log_abs_det(w);
  found.gradient.diagonal().array() -= 1;
  // Each row's loss carries the rounding of float32, in W and in the sums.
  found.noise = 2e-7 * (moments.loss.array().abs() + 1).matrix().norm();
  return found;
}

template Evaluation<double> likelihood(const ScoreMoments&, const Matrix<double>&);
template Evaluation<Complex> likelihood(const ScoreMoments&, const Matrix<Complex>&);

}  // namespace unbraid
