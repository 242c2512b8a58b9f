// The error that sensor noise causes in `temporal`, which no variance shows.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// Entry (i, j) estimates the squared bias of the share of source j in source i, at the optimum `w`
/// of the samples `z`; it is 0 where there is no sign of any. `held` is a subsample of runs.
template <class Scalar>
Eigen::ArrayXXd squared_noise_bias(const Samples& z, const Samples& held, const Matrix<Scalar>& w,
                                   Index max_order);

}  // namespace unbraid
