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
};

/// `counts` has kernels::kBins entries. For a radial grid, p is a density in the plane.
FittedDensity fit_density(const BinGrid& grid, std::span<const double> counts);

/// The grid that resolves this histogram's signal best: centred between the quartiles, and scaled
/// by their distance.
BinGrid fitting_grid(const BinGrid& grid, std::span<const double> counts);

/// Fits a density to each request, with one pass. A request whose grid turns out to be too coarse
/// or too fine costs another. The grids are updated, ready for the next call.
std::vector<FittedDensity> fit_densities(const Samples& samples,
                                         std::vector<HistogramRequest>& requests);

/// The same for the signals plus noise of some 8 bins, on the grids as they are. A density fitted
/// exactly to a discrete source resolves the traces of other discrete sources in it, and then holds
/// on to them; a blurred one drives them out.
std::vector<FittedDensity> fit_blurred_densities(const Samples& samples,
                                                 const std::vector<HistogramRequest>& requests);

}  // namespace unbraid
