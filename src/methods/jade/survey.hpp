// Where the sources lie, so that a constrained search can start at the right one.
#pragma once

#include <algorithm>
#include <unbraid/options.hpp>
#include <vector>

#include "constraints/quadric.hpp"

namespace unbraid {

template <class Scalar>
struct Survey {
  static constexpr Index kNone = -1;

  /// A unitary matrix of directions, the most kurtotic first.
  Matrix<Scalar> columns;
  Eigen::VectorXd kurtosis = {};
  /// Whether a column is a source: its kurtosis stands above the sampling noise, or it is the only
  /// one left over.
  std::vector<bool> is_source = {};
  /// For each constraint a different source that meets it, or kNone.
  std::vector<Index> choice = {};
  bool converged = true;

  /// Of the sources that no constraint has chosen, the one of least `excess`; or kNone.
  [[nodiscard]] Index nearest_free_source(const Eigen::VectorXd& excess) const {
    Index nearest = kNone;
    for (Index k = 0; k < excess.size(); ++k) {
      if (!is_source[k] || std::ranges::count(choice, k) > 0) continue;
      if (nearest == kNone || excess(k) < excess(nearest)) nearest = k;
    }
    return nearest;
  }
};

template <class Scalar>
Survey<Scalar> survey_sources(const Samples& samples, const std::vector<Quadric<Scalar>>& quadrics,
                              const Options& options);

/// Whether a search among `dimensions` Gaussian signals of that length would not reach `kurtosis`.
bool stands_out(double kurtosis, Index dimensions, const Samples& samples);

}  // namespace unbraid
