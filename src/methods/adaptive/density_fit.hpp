// Fitting the densities of signals, by histogram passes.
#pragma once

#include "methods/adaptive/spline_density.hpp"

namespace unbraid {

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
