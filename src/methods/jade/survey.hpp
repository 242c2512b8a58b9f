// Where the sources lie, so that a constrained search can start at the right one.
#pragma once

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
};

template <class Scalar>
Survey<Scalar> survey_sources(const Samples& samples, const std::vector<Quadric<Scalar>>& quadrics,
                              const Options& options);

/// Whether a search among `dimensions` Gaussian signals of that length would not reach `kurtosis`.
bool stands_out(double kurtosis, Index dimensions, const Samples& samples);

}  // namespace unbraid
