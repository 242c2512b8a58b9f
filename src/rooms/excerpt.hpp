// The bounded part of a recording that a fit rests on.
#pragma once

#include "rooms/regression.hpp"

namespace unbraid::rooms {

struct Excerpt {
  /// Stretches of the recording end to end, centred and scaled.
  Sound sound;
  Vector<double> mean;
  double sample_rate = 0;
  /// The samples of `sound` that do not follow the one before in the recording.
  std::vector<Index> splices;

  /// The frames that hold no digital silence, and no splice in them or the `history` before.
  [[nodiscard]] UsedFrames used_frames(const ShortTimeTransform& transform, Index history) const;
  /// How long the sound is without its digital silence.
  [[nodiscard]] double sounding_seconds() const;
};

/// A short recording whole. Of a long one, about a minute in which every speaker is heard, chosen
/// from at most `n_candidates` stretches of a few seconds.
Excerpt take_excerpt(const SampleStream& x, double sample_rate, Index n_candidates,
                     Execution& execution);

}  // namespace unbraid::rooms
