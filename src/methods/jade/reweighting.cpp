// The angle between two sources has two estimates, one from each source's kurtosis κ. Each has the
// variance noise / (κ² T). JADE weighs them by κ² alone, and so trusts a heavy-tailed source, whose
// estimate is poor, over one of constant modulus, whose estimate is nearly exact.
#include "methods/jade/reweighting.hpp"

#include <algorithm>

#include "methods/jade/cumulants.hpp"
#include "numeric/dense.hpp"

namespace unbraid {
namespace {

// Estimates further apart than this many variances belong to sources that are not independent.
constexpr double kLargestDisagreement = 16;

}  // namespace

template <class Scalar>
Matrix<Scalar> reweighted_columns(const Survey<Scalar>& survey, const Samples& samples) {
  const auto is_chosen = [&](Index k) { return std::ranges::count(survey.choice, k) > 0; };
  const auto [gradients, noise] =
      kurtosis_gradients(samples, white_row_moments(samples), survey.columns);
  const Matrix<Scalar> slopes = multiply<Scalar>(survey.columns.adjoint(), gradients);
  const Eigen::ArrayXd kurtosis = slopes.diagonal().real();
  const Eigen::ArrayXd variance = noise.array().max(0.0) / kurtosis.square();

  Matrix<Scalar> turn = Matrix<Scalar>::Identity(slopes.rows(), slopes.cols());
  for (Index i = 0; i < turn.cols(); ++i) {
    if (!is_chosen(i)) continue;
    for (Index j = 0; j < turn.rows(); ++j) {
      if (j == i || !survey.is_source[j]) continue;
      const Scalar own = slopes(j, i) / kurtosis(i);
      const Scalar other = -Eigen::numext::conj(slopes(i, j)) / kurtosis(j);
      // Whitening moves the sources' chance correlation, of variance 1 / T, into the pair. All of
      // it can go to a column that is not wanted.
      const double total = variance(i) + variance(j) + 1;
      const double share = (variance(i) + (is_chosen(j) ? 0.5 : 0)) / total;
      if (std::norm(own - other) * static_cast<double>(samples.size()) <
          kLargestDisagreement * total) {
        turn(j, i) = own + share * (other - own);
        turn(i, j) = -Eigen::numext::conj(turn(j, i));
      }
    }
  }
  return multiply(survey.columns, orthonormalise_rows(turn));
}

template Matrix<double> reweighted_columns(const Survey<double>&, const Samples&);
template Matrix<Complex> reweighted_columns(const Survey<Complex>&, const Samples&);

}  // namespace unbraid
