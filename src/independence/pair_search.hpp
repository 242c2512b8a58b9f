// The search over rotations, pair by pair, for a low power-divergence statistic.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// The rotation of real, uncorrelated, unit-variance `signals` that undoes clear pairwise
/// dependence. It is exactly the identity where there is none that a turn would remove.
/// It works on at most `n_samples`, and only to within a few degrees: it is a start.
Eigen::MatrixXd search_pairs(const Samples& signals, Index n_samples, std::uint64_t seed,
                             double lambda = 2.0 / 3.0);

}  // namespace unbraid
