// Each clue has a strength from 0 to 1, a product of ramps that says "this, and that too".
// An origin's strongest clue and ICLabel's opinion then count as two independent witnesses.
#include "labels/verdict.hpp"

#include <format>
#include <utility>

namespace unbraid::labels {
namespace {

/// A label of this confidence is beyond doubt, and one under kLikely is not named.
constexpr double kBeyondDoubt = 0.8;
constexpr double kLikely = 0.5;
/// A weaker clue is left out of the reason.
constexpr double kWorthWords = 0.2;
/// No clue is proof.
constexpr double kStrongest = 0.98;

struct Clue {
  double strength = 0;
  std::string words;
};

/// What speaks for one origin.
struct Case {
  Origin origin = Origin::other;
  std::vector<Clue> clues;
  /// How far the signal could have this origin at all. ICLabel goes mostly by the map, and learnt
  /// from Infomax's components, so its opinion counts only that far.
  double possible = 1;
};

std::string percent(double share) { return std::format("{:.0f}%", 100 * share); }

double slowness(const Evidence& e) { return ramp(e.spectrum.slow, 0.35, 0.5); }
/// Bursts of a rhythm have steep slopes too, but leave no slow waves.
double jumpiness(const Evidence& e) { return ramp(e.step_share, 0.45, 0.7) * slowness(e); }
double focality(const Evidence& e) { return ramp(e.focus, 0.7, 0.9); }

Clue following(const Following& reference, double strength) {
  return {strength,
          std::format("correlates {:.2f} with {}", reference.correlation, reference.name)};
}

Case for_eyes(const Evidence& e, const Opinion& iclabel, bool from_head) {
  // An EOG channel also records the brain, and a blink may leak into a brain component.
  const double not_brain = 1 - iclabel[std::to_underlying(Origin::brain)];
  const double like_eog = ramp(e.eog.correlation, 0.3, 0.55) * not_brain;
  // Blinks also repeat with themselves, and rise like jumps.
  const double blinks = e.pulses.likeness_to_blinks() * slowness(e);
  const bool has_blinks = blinks * kStrongest >= kBeyondDoubt;
  return {
      Origin::eyes,
      {{blinks, std::format("{} pulses shaped like blinks make {} of its power",
                            e.pulses.times.size(), percent(e.pulses.share))},
       following(e.eog, like_eog * (from_head ? slowness(e) : 1)),
       {ramp(e.blink_share, 0.08, 0.25) * slowness(e) * not_brain * (has_blinks ? 0 : 1),
        std::format("during blinks, {} of its power repeats with them", percent(e.blink_share))},
       {jumpiness(e) * (1 - focality(e)) * (has_blinks ? 0 : 1),
        std::format("jumps like those of the gaze make {} of its power", percent(e.step_share))}},
      slowness(e)};
}

Case for_heart(const Evidence& e) {
  return {Origin::heart,
          {{e.beats.likeness_to_a_heart() * ramp(e.beat_share, 0.1, 0.25),
            std::format("{} of its power repeats with a beat of {:.0f} a minute",
                        percent(e.beat_share), e.beats.a_minute)},
           following(e.ecg, ramp(e.ecg.correlation, 0.25, 0.5))},
          ramp(e.beat_share, 0.05, 0.15)};
}

Case for_muscle(const Evidence& e) {
  const SpectralShape& s = e.spectrum;
  // The sensors' own noise is flat too, but steady.
  const double not_white = std::max(ramp(s.tilt_db, 1, 3), ramp(s.bursts_db, 0.5, 1.2));
  const double broad = ramp(s.narrowness, 0.6, 0.45);
  return {Origin::muscle,
          {{ramp(s.tilt_db, -4, -0.5) * ramp(s.fast, 0.5, 0.65) * not_white * broad *
                ramp(s.lines, 0.6, 0.4),
            std::format("{} of its power is spread above {} Hz", percent(s.fast), kFastHz)}},
          ramp(s.tilt_db, -9, -5) * broad};
}

Case for_mains(const Evidence& e) {
  const SpectralShape& s = e.spectrum;
  return {Origin::mains,
          {{ramp(s.lines, 0.2, 0.45),
            std::format("{} of its power is {} Hz hum", percent(s.lines), s.mains_hz)}},
          ramp(s.lines, 0.1, 0.25)};
}

Case for_channel_noise(const Evidence& e) {
  return {Origin::channel_noise,
          {{focality(e) * jumpiness(e) * (1 - e.pulses.likeness_to_blinks()),
            std::format("it jumps, and {} of its map is on {}", percent(e.focus), e.channel.name)}},
          ramp(e.focus, 0.4, 0.6) * ramp(e.spectrum.rhythm_db, 8, 5)};
}

Case for_brain(const Evidence& e) {
  const SpectralShape& s = e.spectrum;
  return {Origin::brain,
          {{0.9 * ramp(s.rhythm_db, 3, 9) * ramp(s.tilt_db, -2, -6),
            std::format("a rhythm at {} Hz stands {:.0f} dB out of a falling spectrum", s.rhythm_hz,
                        s.rhythm_db)}}};
}

/// On the scalp the heart's field is as smooth as the brain's, and often comes out blended with it.
/// Removing such a blend is worth its cost only where the heart is loud in the channels.
bool is_faint_blend_of_heart(const Evidence& e) {
  constexpr double kPure = 0.75;
  constexpr double kLoud = 0.025;
  return e.channel.type == SensorType::eeg && e.beat_share < kPure &&
         e.beat_share * e.presence < kLoud && e.ecg.correlation < 0.5;
}

Label weigh(const Case& argued, const Opinion& iclabel) {
  const Clue& best = *std::ranges::max_element(argued.clues, {}, &Clue::strength);
  const double opinion = iclabel[std::to_underlying(argued.origin)];
  const double doubt = (1 - kStrongest * best.strength) * (1 - argued.possible * opinion);
  Label label{argued.origin, 1 - doubt, "", 1 - doubt >= kBeyondDoubt};
  const auto cite = [&](double strength, const std::string& words) {
    if (strength >= kWorthWords) label.reason += (label.reason.empty() ? "" : "; ") + words;
  };
  for (const Clue& clue : argued.clues) cite(clue.strength, clue.words);
  cite(argued.possible * opinion,
       std::format("ICLabel gives {} {}", to_string(argued.origin), percent(opinion)));
  return label;
}

}  // namespace

Label decide(const Evidence& e, const Opinion& iclabel, bool from_head) {
  // The more specific come first, and win a tie.
  std::vector<Case> cases = {for_mains(e), for_heart(e), for_eyes(e, iclabel, from_head)};
  if (from_head) cases.insert(cases.end(), {for_channel_noise(e), for_muscle(e)});
  Label artefact;
  for (const Case& argued : cases) {
    if (Label label = weigh(argued, iclabel); label.confidence > artefact.confidence) {
      artefact = std::move(label);
    }
  }
  artefact.is_removable = artefact.is_beyond_doubt;
  if (artefact.is_removable && artefact.origin == Origin::heart && is_faint_blend_of_heart(e)) {
    artefact.is_removable = false;
    artefact.reason += "; it is faint, and removing it would take brain along";
  }
  if (artefact.confidence >= kLikely) return artefact;

  const Label brain = from_head ? weigh(for_brain(e), iclabel) : Label{};
  if (brain.confidence >= kLikely) return brain;
  return {Origin::other, 1 - std::max(brain.confidence, artefact.confidence),
          "nothing speaks clearly for the brain or for an artefact"};
}

}  // namespace unbraid::labels
