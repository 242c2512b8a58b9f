// The part of a recording that labels are judged by, at a bounded size and rate.
#pragma once

#include <unbraid/labels.hpp>

#include "labels/series.hpp"
#include "runtime/execution.hpp"

namespace unbraid::labels {

struct Excerpt {
  /// Samples × signals: the components, then the references. Each is high-passed near 1 Hz, and has
  /// unit variance unless it is flat.
  Eigen::MatrixXf signals;
  Index n_components = 0;
  /// Under 512 Hz.
  double rate = 0;
  /// Each signal's share of its power that lies under half that rate.
  Series in_band;
  /// The unbroken pieces, which lie end to end.
  Stretches pieces;

  [[nodiscard]] Series signal(Index k) const { return signals.col(k).cast<double>(); }
  [[nodiscard]] Index samples_in(double seconds) const { return std::lround(seconds * rate); }
};

Excerpt take_excerpt(const Model& model, const SampleSource& x, const LabelOptions& options,
                     const Execution& execution);

}  // namespace unbraid::labels
