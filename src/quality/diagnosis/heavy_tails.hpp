// Sources with tails so heavy that a few peaks hold most of their power.
#pragma once

#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

/// Such a source's greatest peaks are left out as outliers, yet they leak like the rest of it.
struct HeavyTails {
  std::vector<Index> signals;
  /// Each signal's power with its own peaks, over its power without any outlier.
  Eigen::VectorXd gains;
  /// Entry (i, j) is the least power of signal j in signal i that those peaks show, and the most.
  Eigen::MatrixXd least_leaks, most_leaks;
};

/// `held` is part of `n_samples` samples of signals with unit variance, each of `parts` rows.
HeavyTails find_heavy_tails(const SignalRows& held, Index parts, const std::vector<Index>& outliers,
                            Index n_samples);

}  // namespace unbraid
