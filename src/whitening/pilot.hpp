// A few samples, read before the first pass: where each channel lies, and how finely it is stored.
#pragma once

#include <unbraid/sample_source.hpp>

namespace unbraid {

/// Everything here has one entry a real row.
struct Pilot {
  explicit Pilot(const SampleStream& x);

  /// Whether every value of the row is a float32, whatever type holds it now.
  [[nodiscard]] bool is_single_precision(Index row) const;
  /// The step of the grid that the row was rounded to, or 0 if there is none.
  [[nodiscard]] double grid_step(Index row) const;
  /// A quick upper bound on that: the least gap among some of the row's larger values.
  [[nodiscard]] double grid_bound(Index row) const;

  /// Samples × rows.
  Eigen::MatrixXd values;
  /// One of the row's own values, so that a constant row less its centre is exactly zero.
  Eigen::VectorXd centre;
  /// How far the row strays from its centre, two outliers aside.
  Eigen::VectorXd reach;
};

}  // namespace unbraid
