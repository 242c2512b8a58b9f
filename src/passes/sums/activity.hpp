// Where in a recording the signals move, are loud or are faint: sums over cells of time.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// Long data has long cells, so that the sums stay small. The last cell may be short.
struct CellCounts {
  Index cell = 1;
  Eigen::ArrayXd counts;
};

/// Counts the samples that differ from the one before. The first of a stretch does.
CellCounts count_changes(const Samples& samples);

/// Counts the samples whose mean power about `point`, one entry a row, is under `limit`.
CellCounts count_faint(const Samples& samples, const Eigen::VectorXd& point, double limit);

/// A sample with this many times the usual power is far beyond any ordinary tail.
inline constexpr double kFarPower = 100;

/// Of signals of unit variance, after a filter. A sample's *excess* is what it costs, in nats, as
/// values of independent sources with heavy tails, less its cost as one event that hit them all.
struct Loudness {
  Index cell = 1;
  /// The samples that the filter has a past for, and the sum of their mean power.
  Eigen::ArrayXd counts, power;
  /// The sums of the excess, and of its exponential: the evidence for a single event.
  Eigen::ArrayXd excess, evidence;
  /// How many samples are past kFarPower and have an excess.
  Eigen::ArrayXd far;
  /// False if some value was NaN or beyond float32. Such samples count as far.
  bool is_finite = true;
};

/// `most_cells` bounds the size of the sums.
Loudness loudness_of(const Samples& samples, const Eigen::VectorXd& taps, Index most_cells);

}  // namespace unbraid
