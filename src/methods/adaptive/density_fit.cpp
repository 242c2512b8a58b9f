#include "methods/adaptive/density_fit.hpp"

#include <algorithm>
#include <numeric>

namespace unbraid {
namespace {

using kernels::kBins;

// For signals of unit variance, so that the grid of a nearly empty one still reaches its spikes.
constexpr double kLeastSpread = 0.05;

/// The grid that resolves this histogram's signal best: centred between the quartiles, and scaled
/// by their distance.
BinGrid fitting_grid(const BinGrid& grid, std::span<const double> counts) {
  const std::vector<double> below = cumulative(counts);
  const auto bin_of_share = [&](double share) {
    return static_cast<int>(std::ranges::upper_bound(below, share * below.back()) - below.begin());
  };
  const double low = grid.edge(bin_of_share(0.25) - 1);
  const double high = grid.edge(bin_of_share(0.75));
  // The grid must still reach nearly all samples, where most of them are tied.
  const double reach = grid.edge(bin_of_share(0.995)) - grid.edge(bin_of_share(0.005) - 1);
  const double spread = std::max({high - low, reach / 30, kLeastSpread});
  return {(low + high) / 2, 2 / spread, grid.radial};
}

/// Each bin's width, or on a radial grid its area over π.
Eigen::ArrayXd bin_sizes(const BinGrid& grid) {
  Eigen::ArrayXd edges(kBins + 1);
  for (int bin = 0; bin <= kBins; ++bin) edges(bin) = grid.edge(bin);
  if (grid.radial) edges = edges.max(0).square();
  return edges.tail(kBins) - edges.head(kBins);
}

/// A running sum over the bins, twice.
Eigen::ArrayXd smoothed(Eigen::ArrayXd values) {
  constexpr int kReach = 10;
  Eigen::ArrayXd below = Eigen::ArrayXd::Zero(kBins + 1);
  for (int repeat = 0; repeat < 2; ++repeat) {
    std::partial_sum(values.begin(), values.end(), below.begin() + 1);
    for (int bin = 0; bin < kBins; ++bin) {
      values(bin) = below(std::min(bin + kReach + 1, kBins)) - below(std::max(bin - kReach, 0));
    }
  }
  return values;
}

std::vector<FittedDensity> fit_each(const std::vector<HistogramRequest>& requests,
                                    const Eigen::MatrixXd& counts, const Execution& execution) {
  std::vector<FittedDensity> fitted(requests.size());
  execution.for_each(counts.cols(), 1e6 * static_cast<double>(counts.cols()), [&](Index k) {
    fitted[k] = fit_density(requests[k].grid, {&counts(0, k), kBins});
  });
  return fitted;
}

}  // namespace

std::vector<FittedDensity> fit_densities(const Samples& samples,
                                         std::vector<HistogramRequest>& requests) {
  constexpr int kMostPasses = 3;
  for (int pass = 1;; ++pass) {
    const Eigen::MatrixXd counts = histograms(samples, requests);
    const std::vector<HistogramRequest> used = requests;
    bool resolved = true;
    for (Index k = 0; k < counts.cols(); ++k) {
      requests[k].grid = fitting_grid(used[k].grid, {&counts(0, k), kBins});
      resolved = resolved && requests[k].grid.scale < 8 * used[k].grid.scale &&
                 used[k].grid.scale < 8 * requests[k].grid.scale;
    }
    if (resolved || pass == kMostPasses) return fit_each(used, counts, samples.execution());
  }
}

std::vector<FittedDensity> fit_blurred_densities(const Samples& samples,
                                                 const std::vector<HistogramRequest>& requests) {
  Eigen::MatrixXd counts = histograms(samples, requests);
  // Bins differ in size, so each one's samples are shared out by its neighbours' sizes.
  Eigen::ArrayXd sizes;
  Eigen::ArrayXd shares;
  for (Index k = 0; k < counts.cols(); ++k) {
    const BinGrid& grid = requests[k].grid;
    // All plain grids have the same proportions.
    if (k == 0 || grid.radial || requests[k - 1].grid.radial) {
      sizes = bin_sizes(grid);
      shares = (smoothed(sizes) + 1e-300).inverse();
    }
    counts.col(k) = sizes * smoothed(counts.col(k).array() * shares);
  }
  return fit_each(requests, counts, samples.execution());
}

}  // namespace unbraid
