// Spectra and autocorrelations of the components, over frames that overlap by half.
#pragma once

#include "labels/excerpt.hpp"

namespace unbraid::labels {

/// Power at 0, 1, 2, ... Hz, up to half the rate, × components.
struct Spectra {
  Eigen::ArrayXXd mean;
  /// Over the frames, so without what happens less than half the time.
  Eigen::ArrayXXd median;
};

/// Under Hamming windows of a second.
Spectra measure_spectra(const Excerpt& excerpt, const Execution& execution);

/// Lags of 0 to a second × components, of what lies under `highest_hz`. Lag 0 gives 1.
Eigen::ArrayXXd measure_autocorrelations(const Excerpt& excerpt, double highest_hz,
                                         const Execution& execution);

}  // namespace unbraid::labels
