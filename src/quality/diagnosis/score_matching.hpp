// A signal's score ψ = −p′/p, fitted without its density: ψ minimises E[ψ² − 2ψ′].
#pragma once

#include "passes/sums/score_products.hpp"

namespace unbraid {

struct MatchedScore {
  /// As in SignalScore.
  std::vector<SquashedScore> scores;
  /// By how much the Fisher information of the coarsest fit exceeds a Gaussian's, as a ratio less
  /// one, summed over the axes. For T independent Gaussian samples, T times it is about χ².
  double excess_information = 0;
};

/// `rows` is one real signal, or the two parts of a complex one. The number of knots, and for a
/// complex signal whether to fit the parts or the modulus, is chosen by cross-validation.
MatchedScore match_score(const Eigen::Ref<const SignalRows>& rows);

}  // namespace unbraid
