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

// Two sources correlate by chance, with the variance 1 / T, and orthogonal columns must put that
// somewhere. Returns the share that goes into the signal of column `wanted`, for each other column.
// The rest goes into its mixing column, where a louder source counts for more.
template <class Scalar>
Eigen::ArrayXd shares_of_chance(const Quadric<Scalar>& quadric, const Matrix<Scalar>& columns,
                                Index wanted) {
  if (!quadric.on_mixing) return Eigen::ArrayXd::Zero(columns.cols());
  const Eigen::ArrayXd power = multiply(quadric.lift, columns).colwise().squaredNorm();
  return power / (power + power(wanted));
}

}  // namespace

template <class Scalar>
Matrix<Scalar> reweighted_columns(const Survey<Scalar>& survey,
                                  const std::vector<Quadric<Scalar>>& quadrics,
                                  const Samples& samples) {
  const auto is_chosen = [&](Index k) { return std::ranges::count(survey.choice, k) > 0; };
  const auto [gradients, noise] =
      kurtosis_gradients(samples, white_row_moments(samples), survey.columns);
  const Matrix<Scalar> slopes = multiply<Scalar>(survey.columns.adjoint(), gradients);
  const Eigen::ArrayXd kurtosis = slopes.diagonal().real();
  const Eigen::ArrayXd variance = noise.array().max(0.0) / kurtosis.square();

  Matrix<Scalar> turn = Matrix<Scalar>::Identity(slopes.rows(), slopes.cols());
  for (std::size_t entry = 0; entry < quadrics.size(); ++entry) {
    const Index i = survey.choice[entry];
    if (i == Survey<Scalar>::kNone) continue;
    const Eigen::ArrayXd chance = shares_of_chance(quadrics[entry], survey.columns, i);
    for (Index j = 0; j < turn.rows(); ++j) {
      if (j == i || !survey.is_source[j]) continue;
      const Scalar own = slopes(j, i) / kurtosis(i);
      const Scalar other = -Eigen::numext::conj(slopes(i, j)) / kurtosis(j);
      const double total = variance(i) + variance(j) + 1;
      const double share = (variance(i) + (is_chosen(j) ? 0.5 : chance(j))) / total;
      if (std::norm(own - other) * static_cast<double>(samples.size()) <
          kLargestDisagreement * total) {
        turn(j, i) = own + share * (other - own);
        turn(i, j) = -Eigen::numext::conj(turn(j, i));
      }
    }
  }
  return multiply(survey.columns, orthonormalise_rows(turn));
}

template Matrix<double> reweighted_columns(const Survey<double>&,
                                           const std::vector<Quadric<double>>&, const Samples&);
template Matrix<Complex> reweighted_columns(const Survey<Complex>&,
                                            const std::vector<Quadric<Complex>>&, const Samples&);

}  // namespace unbraid
