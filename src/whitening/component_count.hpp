// How many principal components each form of `n_components` keeps.
#pragma once

#include <unbraid/options.hpp>

namespace unbraid {

struct Spectrum {
  /// The principal components' variances, descending: as many as the numerical rank.
  Eigen::VectorXd variances;
  /// Channels that are not flat.
  Index n_channels = 0;
  Index n_samples = 0;
  bool is_complex = false;
};

/// How many principal components stand above a flat floor, by minimum description length.
Index shortest_description(const Spectrum& spectrum);

Index component_count(const ComponentCount& wanted, const Spectrum& spectrum);

}  // namespace unbraid
