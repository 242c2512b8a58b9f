// The error that sensor noise causes in `temporal`, which no variance shows.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

struct NoiseBias {
  /// Entry (i, j) is about the share of source j in source i; 0 where there is no sign of a bias.
  Eigen::ArrayXXd squared;
  /// Whether it shows in the pairs taken together.
  bool widespread = false;
};

/// At the optimum `w` of the samples `z`. `held` is a subsample of runs.
template <class Scalar>
NoiseBias noise_bias(const Samples& z, const Samples& held, const Matrix<Scalar>& w,
                     Index max_order);

}  // namespace unbraid
