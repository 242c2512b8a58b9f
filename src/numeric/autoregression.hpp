// Linear prediction from autocovariances r(k) = E[y(t) conj(y(t − k))], k = 0, 1, ...
#pragma once

#include <unbraid/types.hpp>

namespace unbraid {

/// The taps a of the prediction error e(t) = Σ_k a(k) y(t − k), scaled so that e has unit variance.
/// The order minimises the description length of `n_samples`; a white signal gets one tap.
template <class Scalar>
Vector<Scalar> prediction_error_filter(const Vector<Scalar>& autocovariance, Index n_samples);

/// Entry (i, j) is the variance of signal j after filter i. Both arguments hold one a column, and
/// have the same number of rows.
Eigen::MatrixXd filtered_variances(const Eigen::MatrixXcd& filters,
                                   const Eigen::MatrixXcd& autocovariances);

}  // namespace unbraid
