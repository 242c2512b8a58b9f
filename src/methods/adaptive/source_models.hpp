// The fitted density of every source, real or complex.
#pragma once

#include "methods/adaptive/density_fit.hpp"

namespace unbraid {

/// The negentropy, in bits, from which a density is sharp.
inline constexpr double kSharpBits = 1;

/// A complex source is modelled by independent real and imaginary parts (QAM, BPSK) or by its
/// modulus alone (circular sources), whichever has the lower entropy.
class SourceModels {
 public:
  SourceModels(Index n_sources, bool is_complex);

  /// Fits every density to `sources`, and returns the sum of the entropies a real dimension.
  double refit(const Samples& sources, bool blurred);

  /// One a row.
  [[nodiscard]] const std::vector<Score>& scores() const { return scores_; }
  /// For each source, by how much its entropy a real dimension is under that of a Gaussian of unit
  /// variance.
  [[nodiscard]] const Eigen::VectorXd& negentropies() const { return negentropies_; }
  /// The rows of the sources whose negentropy is over `bits`. That makes E[ψ′] over 4^bits.
  [[nodiscard]] std::vector<Index> rows_sharper_than(double bits) const;
  /// Whether the bulk of a real source is under half as wide as a Gaussian's of unit variance.
  [[nodiscard]] bool is_peaked(Index source) const;

  /// Keeps the sharp sources' scores from falling back towards 0 outside their bulk, so that an
  /// event which leaks into them pulls however large it is.
  void stiffen_tails();

 private:
  bool is_complex_;
  /// Grids for unit variance, and those that follow the sources.
  std::vector<HistogramRequest> plain_requests_, requests_;
  std::vector<Score> scores_;
  /// Each row's `low` and `high`.
  std::vector<std::pair<double, double>> bulks_;
  Eigen::VectorXd negentropies_;
};

/// For each complex source, the unit factor that turns its constellation, if it has one, onto the
/// axes.
Vector<Complex> aligning_phases(const Samples& sources, std::uint64_t seed);

}  // namespace unbraid
