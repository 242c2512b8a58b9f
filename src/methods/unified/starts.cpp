#include "methods/unified/starts.hpp"

#include "methods/adaptive/adaptive.hpp"
#include "methods/fastica.hpp"
#include "methods/start.hpp"
#include "methods/unified/shared_memory.hpp"
#include "numeric/dense.hpp"
#include "numeric/joint_diagonalisation.hpp"
#include "passes/sums/covariance.hpp"
#include "passes/sums/lagged_covariance.hpp"

namespace unbraid {
namespace {

// Times the fewest samples on which steps lead anywhere.
constexpr Index kForDensities = 6;
constexpr int kRoughSteps = 80;
constexpr int kFastIcaSteps = 15;

/// A start for the white prediction errors under `taps`, as one for `z`.
template <class Start>
Eigen::MatrixXd on_errors(const Samples& z, const Eigen::VectorXd& taps, Index times,
                          std::uint64_t seed, const Start& start) {
  const Samples errors = filtered(z, taps);
  const auto [variances, axes] = eigh(moments(errors, Precision::float32).second);
  const Eigen::MatrixXd whitening =
      variances.cwiseMax(1e-6 * variances.maxCoeff()).cwiseSqrt().cwiseInverse().asDiagonal() *
      axes.transpose();
  const Samples few = errors.projected(whitening).subsample(times * fewest_samples(z.rows()), seed);
  return multiply<double>(start(few), whitening).rowwise().normalized();
}

/// Runs a method whose steps are no iterations of the fit.
Eigen::MatrixXd quietly(Solution<double> (*method)(const Problem<double>&), const Samples& z,
                        const Eigen::MatrixXd& start, const Options& options) {
  Execution quiet(z.execution().n_threads(), [&](const Progress&) {
    z.execution().poll();
    return true;
  });
  return method({Samples(z.collect(), false, quiet, z.timeline()), {}, start, options})
      .unmixing.rowwise()
      .normalized();
}

}  // namespace

Eigen::MatrixXd start_by_spectra(const Samples& z) {
  const auto lagged = hermitian_parts(lagged_covariances<double>(z, {1, 2, 3, 4, 6, 8, 11, 16}));
  return joint_diagonalise(lagged, {.tol = 1e-2, .max_sweeps = 20, .report = false}, z.execution())
      .rotation;
}

Eigen::MatrixXd start_by_higher_moments(const Samples& z, const Eigen::VectorXd& taps,
                                        std::uint64_t seed) {
  return on_errors(z, taps, 1, seed,
                   [&](const Samples& few) { return higher_order_start<double>(few, seed); });
}

Eigen::MatrixXd start_by_densities(const Samples& z, const Eigen::VectorXd& taps,
                                   std::uint64_t seed) {
  return on_errors(z, taps, kForDensities, seed, [&](const Samples& few) {
    return quietly(adaptive<double>, few, {},
                   {.max_iter = kRoughSteps, .tol = 1, .random_state = seed});
  });
}

Eigen::MatrixXd start_by_spectra_and_densities(const Samples& z, std::uint64_t seed) {
  const Eigen::MatrixXd turned =
      quietly(fastica<double>, z, start_by_spectra(z), {.max_iter = kFastIcaSteps});
  return quietly(adaptive<double>, z, turned,
                 {.max_iter = kRoughSteps, .tol = 1, .random_state = seed});
}

}  // namespace unbraid
