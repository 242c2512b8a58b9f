// The fitted density of every source, real or complex.
#pragma once

#include "methods/adaptive/density_fit.hpp"

namespace unbraid {

/// A complex source is modelled by independent real and imaginary parts (QAM, BPSK) or by its
/// modulus alone (circular sources), whichever has the lower entropy.
class SourceModels {
 public:
  SourceModels(Index n_sources, bool is_complex);

  /// Fits every density to `sources`, and returns the sum of the entropies a real dimension.
  double refit(const Samples& sources, bool blurred);

  /// One a row.
  [[nodiscard]] const std::vector<Score>& scores() const { return scores_; }

 private:
  bool is_complex_;
  /// Grids for unit variance, and those that follow the sources.
  std::vector<HistogramRequest> plain_requests_, requests_;
  std::vector<Score> scores_;
};

/// For each complex source, the unit factor that turns its constellation, if it has one, onto the
/// axes.
Vector<Complex> aligning_phases(const Samples& sources, std::uint64_t seed);

}  // namespace unbraid
