// The dot products of two sets of long rows.
#pragma once

#include <unbraid/types.hpp>

#include "runtime/execution.hpp"

namespace unbraid {

using FloatRows =
    Eigen::Ref<const Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

/// a · bᵀ, on the dispatched kernels and the threads. The sums are float within each `span` of
/// columns, and double across them. Both `span` and the rows' length are multiples of kStrip.
Eigen::MatrixXd inner_products(const FloatRows& a, const FloatRows& b, Index span,
                               const Execution& execution);

}  // namespace unbraid
