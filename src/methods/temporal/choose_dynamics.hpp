// Which of memory and changing loudness each source has.
#pragma once

#include "passes/samples.hpp"
#include "passes/sums/innovation.hpp"

namespace unbraid {

/// The two filters that a source may get.
struct FilterChoice {
  /// One tap, which only scales.
  Eigen::VectorXcd white;
  Eigen::VectorXcd predictive;
};

/// The dynamics under which each of `sources`, held in memory, has the shortest description.
std::vector<Dynamics> choose_dynamics(const Samples& sources,
                                      const std::vector<FilterChoice>& filters, Index skipped);

/// The entropy of each of the signals `which`, as if its samples were independent.
Eigen::VectorXd marginal_entropies(const Samples& signals, const std::vector<Index>& which);

}  // namespace unbraid
