// What can be measured of a component without knowing where the sensors are.
#pragma once

#include "labels/events.hpp"
#include "labels/spectra.hpp"

namespace unbraid::labels {

/// Under this lies most of the eyes' power, and over that most of a muscle's.
inline constexpr Index kSlowHz = 5;
inline constexpr Index kFastHz = 20;

struct SpectralShape {
  /// Shares of the power. Those of `slow` and `fast` are without the lines.
  double slow = 0;
  double fast = 0;
  double lines = 0;
  /// 50 or 60.
  Index mains_hz = 0;
  /// The broad level above kFastHz against that below, in decibels. The brain's falls.
  double tilt_db = 0;
  /// Of the power above kFastHz, the most that lies in one rhythm's width.
  double narrowness = 0;
  /// How far bursts lift the mean power above kFastHz over a steady signal's, in decibels.
  double bursts_db = 0;
  /// The highest hump of the brain's bands over the spectrum to both sides.
  double rhythm_db = 0;
  Index rhythm_hz = 0;
};

/// The reference that a component follows most closely, in the band of its artefact.
struct Following {
  double correlation = 0;
  std::string name;
};

struct Evidence {
  SpectralShape spectrum;
  Pulses pulses;
  double step_share = 0;
  /// Its share, during the recording's blinks, that repeats with them.
  double blink_share = 0;
  Following eog;
  Following ecg;
  /// The component's own beats or else the recording's, and its share that repeats with them.
  Beats beats;
  double beat_share = 0;
  /// The strongest channel, and its share of the pattern's power.
  Sensor channel;
  double focus = 0;
  /// The component's share of a channel's power, in the mean over the channels.
  double presence = 0;
};

std::vector<Evidence> gather_evidence(const Model& model, const Excerpt& excerpt,
                                      const Spectra& spectra, const LabelOptions& options,
                                      const Execution& execution);

}  // namespace unbraid::labels
