// Fitting a signal's density p = exp(−G), and so its score ψ = G′, to a histogram.
#pragma once

#include <span>

#include "passes/sums/row_scores.hpp"

namespace unbraid {

struct FittedDensity {
  /// A table on the histogram's grid.
  Score score;
  /// −E[log p] in nats, plus the fit's optimism, so that it compares fairly between models.
  double entropy = 0;
  /// A sixteenth of the samples lies under `low`, and as many over `high`.
  double low = 0, high = 0;
};

/// `counts` has kernels::kBins entries. For a radial grid, p is a density in the plane.
FittedDensity fit_density(const BinGrid& grid, std::span<const double> counts);

/// Entry b counts the samples under bin b, for b from 0 to kernels::kBins.
std::vector<double> cumulative(std::span<const double> counts);

}  // namespace unbraid
