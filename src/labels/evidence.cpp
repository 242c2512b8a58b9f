#include "labels/evidence.hpp"

#include <algorithm>

namespace unbraid::labels {
namespace {

/// A Hamming window of a second spreads a line over this many hertz to each side.
constexpr Index kLineReach = 2;
/// In hertz: bursts of beta or gamma keep most of their power within this.
constexpr Index kRhythmWidth = 7;
/// A line has this many times the power beside it.
constexpr double kLineHeight = 3;
/// Other components are compared with blinks of at least this likeness.
constexpr double kClear = 0.8;

double decibels(double power, double against) {
  constexpr double kLeast = 1e-20;
  return 10 * std::log10(std::max(power, kLeast) / std::max(against, kLeast));
}

/// The bins from `low` to `high` hertz that the spectrum has.
Series band(const Series& power, Index low, Index high) {
  low = std::clamp<Index>(low, 0, power.size());
  return power.segment(low, std::clamp(high + 1, low, power.size()) - low);
}

/// The spectrum with the harmonics of `mains_hz` cut down to the higher of the levels beside them.
/// Away from the head, a tone at 100 or 120 Hz without the fundamental is just a tone.
Series without_lines(Series power, Index mains_hz, bool from_head) {
  for (Index hz = mains_hz; hz < power.size(); hz += mains_hz) {
    const double level = std::max(median(band(power, hz - 3 * kLineReach, hz - kLineReach - 1)),
                                  median(band(power, hz + kLineReach + 1, hz + 3 * kLineReach)));
    auto line =
        power.segment(hz - kLineReach, band(power, hz - kLineReach, hz + kLineReach).size());
    Index top = 0;
    line.maxCoeff(&top);
    if (top == kLineReach && line[top] > kLineHeight * level) {
      line = line.min(level);
    } else if (hz == mains_hz && !from_head) {
      break;
    }
  }
  return power;
}

SpectralShape shape_of(const Series& mean, const Series& typical, bool from_head) {
  SpectralShape shape;
  Series broad = mean;
  for (const Index mains_hz : {50, 60}) {
    const Series rest = without_lines(mean, mains_hz, from_head);
    if (rest.sum() >= broad.sum()) continue;
    broad = rest;
    shape.mains_hz = mains_hz;
  }
  shape.lines = ratio(mean.sum() - broad.sum(), mean.sum());
  shape.slow = ratio(band(broad, 0, kSlowHz).sum(), broad.sum());
  shape.fast = ratio(band(broad, kFastHz, broad.size()).sum(), broad.sum());
  // Medians over wide bands, which one rhythm does not move. A low-pass may have emptied the upper.
  const double high = std::max(median(band(broad, kFastHz, 45)), median(band(broad, 45, 95)));
  const Series low = band(broad, 2, 14);
  shape.tilt_db = decibels(high, low.size() > 0 ? low.mean() : 1);
  const double fast_power = band(broad, kFastHz, broad.size()).sum();
  for (Index hz = kFastHz; hz < broad.size(); ++hz) {
    const double share = ratio(band(broad, hz, hz + kRhythmWidth - 1).sum(), fast_power);
    shape.narrowness = std::max(shape.narrowness, share);
  }
  // The median of a steady signal's power is log 2 of its mean.
  const Series fast = band(mean, kFastHz, 95).max(1e-20) / band(typical, kFastHz, 95).max(1e-20);
  shape.bursts_db = decibels(median(fast) * std::log(2), 1);

  for (Index hz = 5; hz <= 30 && hz * 3 / 2 + 1 < mean.size(); ++hz) {
    if (mean[hz] < std::max(mean[hz - 1], mean[hz + 1])) continue;
    // Against a power law through both sides.
    const double sides = std::sqrt(band(broad, hz / 2, hz - 2).minCoeff() * broad[hz * 3 / 2 + 1]);
    if (const double hump = decibels(mean[hz], sides); hump > shape.rhythm_db) {
      shape.rhythm_db = hump;
      shape.rhythm_hz = hz;
    }
  }
  return shape;
}

/// Roughly 1 to 10 Hz for the eyes and above 5 Hz for the heart, at unit norm.
Eigen::VectorXd in_band_of(Origin origin, const Series& x, double rate) {
  const Series slow = smoothed(x, (origin == Origin::eyes ? 0.05 : 0.1) * rate);
  return (origin == Origin::eyes ? slow : x - slow).matrix().normalized();
}

/// Hum and a rhythm that waxes and wanes have regular peaks too, but their power is not broad.
Beats beats_of(const Excerpt& excerpt, const Series& x, const SpectralShape& spectrum) {
  constexpr double kNarrowDb = 15;
  return spectrum.lines < 0.5 && spectrum.rhythm_db < kNarrowDb ? find_beats(excerpt, x) : Beats{};
}

/// Each type of sensor at the same mean power, and EEG against its median.
Eigen::MatrixXd comparable_patterns(const Model& model, const std::vector<Sensor>& sensors) {
  Eigen::MatrixXd patterns = model.mixing;
  for (const SensorType type : kSensorTypes) {
    std::vector<Index> rows;
    for (Index c = 0; c < patterns.rows(); ++c) {
      if (sensors[c].type == type) rows.push_back(c);
    }
    Eigen::MatrixXd part = patterns(rows, Eigen::placeholders::all);
    if (type == SensorType::eeg && part.rows() > 2) {
      for (auto pattern : part.colwise()) pattern.array() -= median(pattern);
    }
    patterns(rows, Eigen::placeholders::all) =
        part * ratio(std::sqrt(double(part.rows())), part.norm());
  }
  return patterns;
}

/// The eyes and the heart are each several sources, and only the clearest need show the events.
void compare_with_events(std::vector<Evidence>& all, Beats heart, const Excerpt& excerpt,
                         const Execution& execution) {
  std::vector<Pulses> blinks;
  for (const Evidence& evidence : all) {
    if (evidence.beats.regularity > heart.regularity) heart = evidence.beats;
    if (evidence.pulses.likeness_to_blinks() >= kClear &&
        evidence.beats.likeness_to_a_heart() * evidence.beat_share < 0.5) {
      blinks.push_back(evidence.pulses);
    }
  }
  execution.for_each(std::ssize(all), 20.0 * static_cast<double>(excerpt.signals.size()),
                     [&](Index k) {
                       Evidence& evidence = all[k];
                       const Series x = excerpt.signal(k);
                       for (const Pulses& pulses : blinks) {
                         evidence.blink_share =
                             std::max(evidence.blink_share, share_locked_to(pulses, excerpt, x));
                       }
                       const double share = share_locked_to(heart, excerpt, x);
                       if (share * heart.likeness_to_a_heart() >
                           evidence.beat_share * evidence.beats.likeness_to_a_heart()) {
                         evidence.beats = heart;
                         evidence.beat_share = share;
                       }
                     });
}

}  // namespace

std::vector<Evidence> gather_evidence(const Model& model, const Excerpt& excerpt,
                                      const Spectra& spectra, const LabelOptions& options,
                                      const Execution& execution) {
  const Index n = model.n_components();
  const double flops = 200.0 * static_cast<double>(excerpt.signals.size());
  std::vector<Eigen::VectorXd> references;
  Beats heart;
  for (const ReferenceChannel& reference : options.references) {
    const Series signal = excerpt.signal(n + std::ssize(references));
    references.push_back(in_band_of(reference.shows, signal, excerpt.rate));
    if (reference.shows != Origin::heart) continue;
    if (Beats beats = find_beats(excerpt, signal); beats.regularity > heart.regularity) {
      heart = std::move(beats);
    }
  }
  const Eigen::MatrixXd patterns = comparable_patterns(model, options.sensors);
  const Series channel_power = patterns.rowwise().squaredNorm().cwiseMax(1e-20);

  std::vector<Evidence> all(n);
  execution.for_each(n, flops, [&](Index k) {
    Evidence& evidence = all[k];
    const Series x = excerpt.signal(k);
    evidence.spectrum = shape_of(spectra.mean.col(k), spectra.median.col(k), options.from_head);
    evidence.spectrum.lines *= excerpt.in_band[k];
    for (std::size_t r = 0; r < references.size(); ++r) {
      const auto& [name, shows] = options.references[r];
      const double correlation = std::abs(in_band_of(shows, x, excerpt.rate).dot(references[r]));
      Following& closest = shows == Origin::eyes ? evidence.eog : evidence.ecg;
      if (correlation > closest.correlation) closest = {correlation, name};
    }
    if (!options.from_head) return;
    evidence.pulses = find_pulses(excerpt, x);
    evidence.step_share = share_of_steps(excerpt, x);
    evidence.beats = beats_of(excerpt, x, evidence.spectrum);
    evidence.beat_share = share_locked_to(evidence.beats, excerpt, x);
    Index strongest = 0;
    const double most = patterns.col(k).cwiseAbs2().maxCoeff(&strongest);
    evidence.focus = ratio(most, patterns.col(k).squaredNorm());
    evidence.presence = (patterns.col(k).array().square() / channel_power).mean();
    evidence.channel = options.sensors[strongest];
  });

  if (options.from_head) compare_with_events(all, heart, excerpt, execution);
  return all;
}

}  // namespace unbraid::labels
