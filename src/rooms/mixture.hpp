// A recording's spectrogram, made ready for separating.
#pragma once

#include "rooms/plan.hpp"

namespace unbraid::rooms {

struct Mixture {
  Mixture(const Excerpt& excerpt, Plan plan, Execution& execution);

  /// The strips below a frequency in Hz.
  [[nodiscard]] Index strips_below(double frequency) const {
    return transform.strips_below(frequency / sample_rate);
  }

  double sample_rate;
  ShortTimeTransform transform;
  UsedFrames used;
  std::vector<Index> lags;
  Spectrogram microphones;
  /// Channels × microphones: each bin's principal axes, scaled so that the first has unit power.
  /// Along them, float can solve what close microphones make nearly singular.
  Strips<BinValues> axes;
  Spectrogram channels;
  /// The channels less what their past predicts, which is the late echoes.
  Spectrogram dry;
  /// How many channels hold more than rounding errors.
  Index rank = 0;
};

}  // namespace unbraid::rooms
