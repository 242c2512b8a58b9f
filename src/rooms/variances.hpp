// Models of how a source's variance moves over time and frequency. They tie the bins together.
#pragma once

#include "rooms/unmixing.hpp"

namespace unbraid::rooms {

/// Frames × strips: a source's power, averaged over the bins of each strip.
Eigen::MatrixXf envelopes(const SourcePowers& powers, Index source, Index n_strips,
                          const Execution& execution);

/// One variance for all the bins: the mean power of the first `n_strips`, raised to `exponent`.
/// 1 is the Gaussian model of independent vector analysis, and ½ Laplace's.
Weigh broadband_variance(const SourcePowers& powers, Index n_strips, float exponent,
                         const Execution& execution);

/// About the mean power of the nearest bins: the strips' means, blended across their edges.
Weigh band_variance(const SourcePowers& powers, Index n_strips, const Execution& execution);

/// A few spectra, each with its own gain in every frame: non-negative matrix factorisation under
/// Student's t, so that a frame's own power has a say.
class FactorisedVariance {
 public:
  /// `powers` must outlive this.
  FactorisedVariance(const SourcePowers& powers, const Execution& execution);

  /// One step towards the present powers, in the first `n_strips`.
  void update(Index n_strips, const Execution& execution);
  [[nodiscard]] Weigh weigh() const;

 private:
  const SourcePowers* powers_;
  std::vector<Strips<BinReals>> spectra_;
  /// Spectra × frames.
  std::vector<Eigen::ArrayXXf> gains_;
};

}  // namespace unbraid::rooms
