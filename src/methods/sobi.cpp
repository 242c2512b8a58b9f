#include "methods/sobi.hpp"

#include <algorithm>

#include "methods/joint_rotation.hpp"
#include "numeric/require.hpp"
#include "passes/sums/lagged_covariance.hpp"

namespace unbraid {
namespace {

// Every tile holds this many earlier samples at most, which bounds the memory.
constexpr int kLargestLag = 16384;

/// 1, 2, ..., then a quarter further each time. Neighbouring long lags say much the same, and
/// those beyond a twentieth of the data mostly add noise.
std::vector<int> default_lags(Index n_samples) {
  const Index longest = std::clamp<Index>(n_samples / 20, 1, 100);
  std::vector<int> lags;
  for (int lag = 1; lag <= longest; lag += std::max(1, lag / 4)) lags.push_back(lag);
  return lags;
}

std::vector<int> checked_lags(const SobiOptions& options, Index n_samples) {
  for (const int lag : options.lags) {
    require(1 <= lag && lag <= kLargestLag, "lags holds ", lag, "; a lag must be from 1 to ",
            kLargestLag);
    require(lag < n_samples, "lags holds ", lag,
            "; a lag must be less than the number of samples, ", n_samples);
  }
  return options.lags.empty() ? default_lags(n_samples) : options.lags;
}

}  // namespace

template <class Scalar>
Solution<Scalar> sobi(const Problem<Scalar>& problem) {
  const std::vector<int> lags = checked_lags(problem.options.sobi, problem.samples.size());
  return joint_rotation(problem, "lagged covariances", [&](const Samples& samples) {
    return hermitian_parts(lagged_covariances<Scalar>(samples, lags));
  });
}

template Solution<double> sobi(const Problem<double>&);
template Solution<Complex> sobi(const Problem<Complex>&);

}  // namespace unbraid
