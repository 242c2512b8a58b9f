// The frames and taps that a recording can support.
#pragma once

#include <optional>

#include "rooms/excerpt.hpp"

namespace unbraid::rooms {

struct Plan {
  Index hop = 0;
  /// The principal components of each bin that the sources are sought in.
  Index n_channels = 0;
  /// Past frames in the unmixing filters.
  Index n_past = 0;
  UsedFrames used;
};

bool is_sound_rate(double sample_rate);
/// Refuses any other.
void check_sample_rate(double sample_rate);

/// For at least this many sources. Unset if the excerpt is too short.
std::optional<Plan> make_plan(const Excerpt& excerpt, Index n_sources);

/// How many seconds of unbroken sound are enough.
double shortest_seconds(Index n_microphones, Index n_sources);

}  // namespace unbraid::rooms
