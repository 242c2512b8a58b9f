// Where in a recording the signals move or are loud: counts of samples, one a cell of time.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// The samples in a cell. Longer data has longer cells, so that the counts stay small.
Index cell_length(Index n_samples);

/// Counts the samples that differ from the one before. The first does.
Eigen::VectorXd count_changes(const Samples& samples);

/// A sample is loud if some signal's energy about `point`, over the `window` samples that end with
/// it, reaches that signal's limit.
struct Loudness {
  /// One entry a row.
  Eigen::VectorXd point;
  /// One entry a signal.
  Eigen::VectorXd limits;
  Index window = 1;
};

struct LoudSamples {
  /// Samples too early to end a window count as loud.
  Eigen::VectorXd counts;
  /// Sums over the loud samples: of each signal's power about the point, of its square, and of the
  /// square of all signals' power together.
  Eigen::ArrayXd powers;
  Eigen::ArrayXd squared_powers;
  double squared_total = 0;
};

LoudSamples count_loud(const Samples& samples, const Loudness& loudness);

}  // namespace unbraid
