// Shapes that come again and again in one signal: blinks, steps and heartbeats.
#pragma once

#include "labels/excerpt.hpp"

namespace unbraid::labels {

/// Pulses of one sign.
struct Pulses {
  std::vector<Index> times;
  /// Of the signal's variance: what their mean shape, scaled to each, explains.
  double share = 0;
  /// Of that shape, in seconds: its width at half height, and its height over its steepest slope.
  double width = 0;
  double rise = 0;
  /// |E x³| / E |x|³: 0 for a wave that swings both ways alike, and 1 for pulses alone.
  double lopsidedness = 0;

  /// From 0 to 1.
  [[nodiscard]] double likeness_to_blinks() const;
};
Pulses find_pulses(const Excerpt& excerpt, const Series& x);

/// Jumps, up or down: the share of the variance that their mean shape explains.
double share_of_steps(const Excerpt& excerpt, const Series& x);

struct Beats {
  std::vector<Index> times;
  double a_minute = 0;
  /// The share of the time that is filled by intervals of a heart's length, each like the last.
  double regularity = 0;

  /// From 0 to 1.
  [[nodiscard]] double likeness_to_a_heart() const { return ramp(regularity, 0.5, 0.7); }
};
Beats find_beats(const Excerpt& excerpt, const Series& x);

/// The share of the variance of `x` that repeats with each beat.
double share_locked_to(const Beats& beats, const Excerpt& excerpt, const Series& x);

/// The same around the blinks, whatever `x` does between them.
double share_locked_to(const Pulses& blinks, const Excerpt& excerpt, const Series& x);

}  // namespace unbraid::labels
