#include "rooms/plan.hpp"

#include "numeric/require.hpp"
#include "rooms/bands.hpp"

namespace unbraid::rooms {
namespace {

constexpr double kLowestRate = 1000;
constexpr double kHighestRate = 384000;
constexpr double kShortestSeconds = 1;
// More components than this, or than the sources and two, hold little but cost their square.
constexpr Index kUsualChannels = 8;
constexpr Index kSpareChannels = 2;
// With fewer frames the filters fit the noise, so a short clip gets shorter ones.
constexpr double kFewestFrames = 80;
constexpr double kFramesPerChannel = 6;
constexpr double kFramesPerPastTap = 8;
// Of those frames, and of a short frame's length: the least that will do.
constexpr double kTolerance = 0.75;

Index channels_for(Index n_microphones, Index n_sources) {
  return std::min(n_microphones, std::max(kUsualChannels, n_sources + kSpareChannels));
}

double frames_wanted(Index n_channels) {
  return std::max(kFewestFrames, kFramesPerChannel * static_cast<double>(n_channels));
}

}  // namespace

bool is_sound_rate(double sample_rate) {
  return sample_rate >= kLowestRate && sample_rate <= kHighestRate;
}

void check_sample_rate(double sample_rate) {
  require(is_sound_rate(sample_rate), "sample_rate is ", sample_rate, ", but must be from ",
          kLowestRate, " to ", kHighestRate, " Hz");
}

double shortest_seconds(Index n_microphones, Index n_sources) {
  const double frames = frames_wanted(channels_for(n_microphones, n_sources));
  return std::max(kShortestSeconds, frames * kTolerance * kShortFrame / kHopsInFrame);
}

std::optional<Plan> make_plan(const Excerpt& excerpt, Index n_sources) {
  const double seconds = excerpt.sounding_seconds();
  if (seconds < shortest_seconds(excerpt.sound.cols(), n_sources)) return {};
  const Index n_channels = channels_for(excerpt.sound.cols(), n_sources);
  const double needed = frames_wanted(n_channels);
  // Frequent digital silence spoils long frames, so shorter ones are tried.
  for (double frame = std::min(kLongFrame, kHopsInFrame * seconds / needed);
       frame > kShortFrame / 2; frame /= 2) {
    const ShortTimeTransform transform(ShortTimeTransform::hop_for(frame, excerpt.sample_rate));
    // More microphones predict the echoes from fewer frames.
    const Index wanted = std::max<Index>(6 - n_channels, 2);
    const double supported =
        seconds * kHopsInFrame / frame / kFramesPerPastTap / static_cast<double>(n_channels);
    const Index n_past = std::clamp<Index>(static_cast<Index>(supported), 1, wanted);
    UsedFrames used = excerpt.used_frames(transform, n_past + 1);
    if (used.count >= kTolerance * needed)
      return Plan{transform.hop(), n_channels, n_past, std::move(used)};
  }
  return {};
}

}  // namespace unbraid::rooms
