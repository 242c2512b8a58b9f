// Dense products on the passes' kernel, since Eigen is compiled for the oldest processors.
#include "kernels/products.hpp"
#include "numeric/dense.hpp"

namespace unbraid {
namespace {

using kernels::kStrip;

Eigen::MatrixXd real_product(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  // By columns, a · b is the row-major bᵀ · aᵀ, and the rows of a are its samples.
  const Index padded = (a.rows() + kStrip - 1) / kStrip * kStrip;
  Eigen::MatrixXd strips = Eigen::MatrixXd::Zero(kStrip, padded / kStrip * a.cols());
  for (Index first = 0; first < a.rows(); first += kStrip) {
    const Index count = std::min(kStrip, a.rows() - first);
    strips.block(0, first / kStrip * a.cols(), count, a.cols()) = a.middleRows(first, count);
  }
  Eigen::MatrixXd product(padded, b.cols());
  kernels::active<kernels::ProductKernels<double>>().project(
      b.data(), {strips.data(), kStrip * a.cols(), kStrip, a.cols()}, padded,
      {product.data(), padded, b.cols()});
  if (padded == a.rows()) return product;
  return product.topRows(a.rows());
}

}  // namespace

template <>
Matrix<double> multiply(const Matrix<double>& a, const Matrix<double>& b) {
  if (a.rows() < 8 || a.cols() == 0) return a.lazyProduct(b);
  return real_product(a, b);
}

template <>
Matrix<Complex> multiply(const Matrix<Complex>& a, const Matrix<Complex>& b) {
  if (a.rows() < 8 || a.cols() == 0) return a.lazyProduct(b);
  // In memory, a column of a · b is [a, i a] times that of b, all read as real numbers.
  Matrix<Complex> doubled(a.rows(), 2 * a.cols());
  for (Index k = 0; k < a.cols(); ++k) {
    doubled.col(2 * k) = a.col(k);
    doubled.col(2 * k + 1) = Complex(0, 1) * a.col(k);
  }
  const auto as_reals = [](const Matrix<Complex>& matrix) {
    return Eigen::Map<const Eigen::MatrixXd>(reinterpret_cast<const double*>(matrix.data()),
                                             2 * matrix.rows(), matrix.cols());
  };
  const Eigen::MatrixXd product = real_product(as_reals(doubled), as_reals(b));
  return Eigen::Map<const Matrix<Complex>>(reinterpret_cast<const Complex*>(product.data()),
                                           a.rows(), b.cols());
}

}  // namespace unbraid
