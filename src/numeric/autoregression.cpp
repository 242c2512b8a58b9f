#include "numeric/autoregression.hpp"

#include <cmath>

namespace unbraid {
namespace {

// White noise added to the spectrum, as a share of the variance. It bounds the filter's gain at
// 70 dB, which keeps the rounding of float samples well below the prediction error.
constexpr double kNoiseFloor = 1e-7;

}  // namespace

// The Levinson–Durbin recursion. A real coefficient costs ½ log T and saves (T/2) log of the ratio
// of the errors; for a complex one both double.
template <class Scalar>
Vector<Scalar> prediction_error_filter(const Vector<Scalar>& autocovariance, Index n_samples) {
  const auto count = static_cast<double>(n_samples);
  const double tap_cost = std::log(count) / count;
  double error = std::real(autocovariance(0)) * (1 + kNoiseFloor);
  Vector<Scalar> taps = Vector<Scalar>::Unit(autocovariance.size(), 0);
  Vector<Scalar> best = taps.head(1) / std::sqrt(error);
  double best_length = std::log(error);

  for (Index order = 1; order < autocovariance.size(); ++order) {
    const Scalar reflection =
        -taps.head(order).cwiseProduct(autocovariance.segment(1, order).reverse()).sum() / error;
    if (!(std::norm(reflection) < 1)) break;
    taps.head(order + 1) += (reflection * taps.head(order + 1).reverse().conjugate()).eval();
    error *= 1 - std::norm(reflection);
    const double length = std::log(error) + static_cast<double>(order) * tap_cost;
    if (length < best_length) {
      best_length = length;
      best = taps.head(order + 1) / std::sqrt(error);
    }
  }
  return best;
}

// E|e|² = Σ_k Σ_l a(k) conj(a(l)) r(l − k), summed along the diagonals l − k.
Eigen::MatrixXd filtered_variances(const Eigen::MatrixXcd& filters,
                                   const Eigen::MatrixXcd& autocovariances) {
  const Index n_taps = filters.rows();
  Eigen::MatrixXcd weights(filters.cols(), n_taps);
  for (Index i = 0; i < filters.cols(); ++i) {
    for (Index lag = 0; lag < n_taps; ++lag) {
      const Complex overlap =
          filters.col(i).tail(n_taps - lag).dot(filters.col(i).head(n_taps - lag));
      weights(i, lag) = lag == 0 ? overlap * (1 + kNoiseFloor) : 2.0 * overlap;
    }
  }
  return weights.lazyProduct(autocovariances).real();
}

template Vector<double> prediction_error_filter(const Vector<double>&, Index);
template Vector<Complex> prediction_error_filter(const Vector<Complex>&, Index);

}  // namespace unbraid
