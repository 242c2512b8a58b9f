// Second moments across time. Each sum is divided by the number of samples, whatever the lag,
// which keeps the autocovariances positive semidefinite.
#pragma once

#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

/// E[y(t) y(t − lag)ᴴ] for each of `lags`, in one pass.
template <class Scalar>
std::vector<Matrix<Scalar>> lagged_covariances(const Samples& samples,
                                               const std::vector<int>& lags);

/// Entry (k, i) is E[y_i(t) conj(y_i(t − k))], for k = 0, ..., max_lag.
template <class Scalar>
Matrix<Scalar> autocovariances(const Samples& samples, Index max_lag);

}  // namespace unbraid
