// The score pass for a single output, at a cost that is linear in the number of signals.
#pragma once

#include "passes/sums/row_scores.hpp"

namespace unbraid {

/// Means over real samples z, with y = w · z.
struct OneUnitMoments {
  /// E[ψ(y) z].
  Eigen::VectorXd cross;
  /// E[G(y)] and E[ψ′(y)].
  double loss = 0;
  double slope = 0;
};

OneUnitMoments one_unit_moments(const Samples& samples, const Eigen::VectorXd& w,
                                const Score& score);

}  // namespace unbraid
