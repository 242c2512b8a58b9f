#include "numeric/inner_products.hpp"

#include <algorithm>

#include "kernels/products.hpp"

namespace unbraid {
namespace {

// The rows of a and of b in one task: whole blocks of the kernel on every instruction set.
constexpr Index kRowsOfA = 96;
constexpr Index kRowsOfB = 48;

}  // namespace

Eigen::MatrixXd inner_products(const FloatRows& a, const FloatRows& b, Index span,
                               const Execution& execution) {
  const auto add_outer = kernels::active<kernels::ProductKernels<float>>().add_outer;
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(a.rows(), b.rows());
  const Index down = (a.rows() + kRowsOfA - 1) / kRowsOfA;
  const Index across = (b.rows() + kRowsOfB - 1) / kRowsOfB;
  const double flops = 2 * static_cast<double>(sums.size() * a.cols());
  execution.for_each(down * across, flops, [&](Index task) {
    const Index i = task % down * kRowsOfA;
    const Index j = task / down * kRowsOfB;
    for (Index t = 0; t < a.cols(); t += span) {
      // The kernel's sums are row-major, so it gets b first.
      add_outer({b.row(j).data() + t, b.outerStride(), std::min(kRowsOfB, b.rows() - j)},
                {a.row(i).data() + t, a.outerStride(), std::min(kRowsOfA, a.rows() - i)},
                std::min(span, a.cols() - t), &sums(i, j), sums.rows());
    }
  });
  return sums;
}

}  // namespace unbraid
