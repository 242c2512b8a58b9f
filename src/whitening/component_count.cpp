#include "whitening/component_count.hpp"

#include <cmath>
#include <limits>

#include "numeric/require.hpp"

namespace unbraid {
namespace {

Index count_for_share(const Eigen::VectorXd& variances, double share) {
  // Summed from the small end, so that a share of 1 keeps every component.
  double spare = (1 - share) * variances.sum();
  Index count = variances.size();
  while (count > 1 && variances(count - 1) <= spare) spare -= variances(--count);
  return count;
}

Index count_above_noise(const Spectrum& spectrum) {
  const Index rank = spectrum.variances.size();
  const Index count = shortest_description(spectrum);
  // The criterion always calls something noise. In noiseless data the floor is the rounding, which
  // the rank has already left out.
  const bool no_floor = count == rank - 1 || 2 * rank <= spectrum.n_channels;
  if (rank == 1 || (rank < spectrum.n_channels && no_floor)) return rank;
  require(count > 0, "n_components=\"mdl\" finds no source above the noise floor: all ", rank,
          " principal components are equally strong; give a number");
  return count;
}

}  // namespace

// Wax and Kailath's criterion. With a and g the arithmetic and geometric means of the p − k
// smallest variances, k sources cost T (p − k) log(a / g) + ½ k (2p − k) log T. Real data has half
// the likelihood, and ½ k (2p − k + 1) parameters.
Index shortest_description(const Spectrum& spectrum) {
  const Index rank = spectrum.variances.size();
  const auto length = static_cast<double>(spectrum.n_samples);
  Index best = 0;
  double best_cost = std::numeric_limits<double>::infinity();
  double sum = 0;
  double log_sum = 0;
  for (Index k = rank - 1; k >= 0; --k) {
    sum += spectrum.variances(k);
    log_sum += std::log(spectrum.variances(k));
    const auto n_noise = static_cast<double>(rank - k);
    const auto parameters = static_cast<double>(k * (2 * rank - k + (spectrum.is_complex ? 0 : 1)));
    const double cost =
        length * (n_noise * std::log(sum / n_noise) - log_sum) + parameters * std::log(length) / 2;
    if (cost <= best_cost) {
      best_cost = cost;
      best = k;
    }
  }
  return best;
}

Index component_count(const ComponentCount& wanted, const Spectrum& spectrum) {
  if (const auto* count = std::get_if<Index>(&wanted)) return *count;
  if (const auto* variance = std::get_if<VarianceShare>(&wanted)) {
    return count_for_share(spectrum.variances, variance->share);
  }
  if (std::holds_alternative<Mdl>(wanted)) return count_above_noise(spectrum);
  return spectrum.variances.size();
}

}  // namespace unbraid
