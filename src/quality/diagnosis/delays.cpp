#include "quality/diagnosis/delays.hpp"

#include <algorithm>
#include <numeric>

#include "numeric/dense.hpp"
#include "numeric/joint_diagonalisation.hpp"
#include "passes/sums/lagged_covariance.hpp"

namespace unbraid {
namespace {

// The share of power that must cross every split, out of phase, to count as delays or echoes.
constexpr double kLeastLaggedShare = 0.06;
constexpr double kStandardErrors = 2;

// About the least, over all splits in two, of the coherence across the split for each signal of its
// smaller side. Tried are single signals, and each cut along the Laplacian's second eigenvector.
double weakest_split(const Eigen::MatrixXd& coherence) {
  const Index n = coherence.rows();
  const Eigen::VectorXd degrees = coherence.rowwise().sum();
  double weakest = degrees.minCoeff();
  if (weakest == 0) return 0;
  const Eigen::VectorXd places =
      eigh<double>(Eigen::MatrixXd(degrees.asDiagonal()) - coherence).vectors.col(1);
  std::vector<Index> order(n);
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](Index i) { return places(i); });
  double across = 0;
  for (Index k = 0; k + 1 < n; ++k) {
    across += degrees(order[k]);
    for (Index earlier = 0; earlier < k; ++earlier)
      across -= 2 * coherence(order[earlier], order[k]);
    weakest = std::min(weakest, across / static_cast<double>(std::min(k + 1, n - k - 1)));
  }
  return weakest;
}

// The complex signals, unmixed by their spectra alone.
SignalRows decorrelated_in_time(const SignalRows& signals, Execution& execution) {
  const Samples samples(signals, true, execution);
  const auto lagged = lagged_covariances<Complex>(samples, {0, 1, 2, 3, 5, 8, 13, 21, 34});
  const auto system = eigh(lagged[0]);
  const Matrix<Complex> whitening =
      system.values.cwiseMax(1e-6).cwiseSqrt().cwiseInverse().asDiagonal() *
      system.vectors.adjoint();
  std::vector<Matrix<Complex>> white;
  for (std::size_t k = 1; k < lagged.size(); ++k) {
    white.push_back(multiply<Complex>(multiply(whitening, lagged[k]), whitening.adjoint()));
  }
  const auto joint = joint_diagonalise(hermitian_parts(white),
                                       {.tol = 1e-2, .max_sweeps = 20, .report = false}, execution);
  return samples.projected(multiply(joint.rotation, whitening)).collect();
}

}  // namespace

bool is_instantaneous(const SignalRows& signals, const LaggedCoherence& coherence,
                      Execution& execution) {
  if (weakest_split(coherence.beyond_errors(kStandardErrors)) < kLeastLaggedShare) return true;
  if (signals.rows() == coherence.share.rows()) return false;
  // A poor complex matrix can itself put sources with different spectra out of phase. Then a better
  // one removes all of it.
  const auto left = lagged_coherence<Complex>(decorrelated_in_time(signals, execution), execution);
  return left.beyond_errors(kStandardErrors).rowwise().sum().mean() < kLeastLaggedShare / 2;
}

}  // namespace unbraid
