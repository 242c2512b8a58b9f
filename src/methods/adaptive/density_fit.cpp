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
  // Bins change width, so it is the density that is averaged: by a running mean, twice.
  Eigen::ArrayXd widths(kBins);
  for (int bin = 0; bin < kBins; ++bin) widths(bin) = BinGrid{}.edge(bin + 1) - BinGrid{}.edge(bin);
  Eigen::MatrixXd counts = histograms(samples, requests);
  constexpr int kReach = 10;
  Eigen::ArrayXd below(kBins + 1);
  for (auto column : counts.colwise()) {
    column.array() /= widths;
    for (int repeat = 0; repeat < 2; ++repeat) {
      below(0) = 0;
      std::partial_sum(column.begin(), column.end(), below.begin() + 1);
      for (int bin = 0; bin < kBins; ++bin) {
        column(bin) =
            (below(std::min(bin + kReach + 1, kBins)) - below(std::max(bin - kReach, 0))) /
            (2 * kReach + 1);
      }
    }
    column.array() *= widths;
  }
  return fit_each(requests, counts, samples.execution());
}

}  // namespace unbraid
