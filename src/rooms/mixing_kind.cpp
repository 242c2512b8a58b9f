// Telling a room from an instantaneous mixture.
//
// In an instantaneous mixture each source reaches all channels in phase, so the cross-spectra are
// real but for chance. A delay or an echo gives them an imaginary part that lasts.
#include <unbraid/convolutive.hpp>

#include "numeric/dense.hpp"
#include "rooms/bands.hpp"
#include "rooms/plan.hpp"

namespace unbraid {
namespace {

using namespace rooms;

constexpr Index kCandidateStretches = 32;
constexpr Index kMostChannels = 6;
constexpr Index kMostFrames = 512;
// Of a bin's power. Directions that are weaker than this are not raised to full size.
constexpr double kWhiteningFloor = 1e-3;
// A bin has delays if the lasting imaginary part is this share of the whole cross-spectrum's
// square, and this many standard errors. Chance does that in about one bin of twenty.
constexpr double kLeastShare = 0.003;
constexpr double kLeastSignificance = 2;
// Of the bins. Two sources with the same steady tone, such as hum, look like a delay in a few.
constexpr double kLeastDelayed = 0.2;

/// Of one bin, frames × channels.
bool has_delays(const Eigen::MatrixXcd& frames) {
  const Index n = frames.cols();
  const auto [values, vectors] = eigh<double>((frames.adjoint() * frames).real());
  if (!(values[n - 1] > 0)) return false;
  const Eigen::VectorXd gains = (values.array() + kWhiteningFloor * values[n - 1]).rsqrt();
  Eigen::MatrixXcd white = frames.lazyProduct((vectors * gains.asDiagonal()).eval());
  // Loud frames count no more than those of a tenth of the mean power.
  const Eigen::ArrayXd powers = white.rowwise().squaredNorm();
  white.array().colwise() *= (powers + 0.1 * powers.mean()).rsqrt().cast<Complex>();
  const double whole = (white.adjoint() * white).squaredNorm();
  double share = 0;
  double variance = 0;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      const Eigen::ArrayXd terms = (white.col(i).array() * white.col(j).array().conjugate()).imag();
      // Products of different frames only, whose mean is zero by chance.
      const double chance = 2 * terms.square().sum() / whole;
      share += 2 * terms.sum() * terms.sum() / whole - chance;
      variance += 2 * chance * chance;
    }
  }
  return share > kLeastShare && share > kLeastSignificance * std::sqrt(variance);
}

}  // namespace

bool is_convolutive(const SampleStream& x, double sample_rate, int n_threads,
                    const ProgressCallback& progress) {
  if (x.is_complex() || x.n_channels() < 2 || x.n_channels() > kMostMicrophones ||
      x.n_samples() == 0 || !is_sound_rate(sample_rate)) {
    return false;
  }
  Execution execution(n_threads, progress);
  execution.begin("listening");
  const Excerpt excerpt = take_excerpt(x, sample_rate, kCandidateStretches, execution);
  if (!make_plan(excerpt, 1)) return false;

  const Index n = std::min(kMostChannels, x.n_channels());
  const ShortTimeTransform transform(ShortTimeTransform::hop_for(kShortFrame, sample_rate));
  const Spectrogram spectra = transform.analyse(spread_channels(excerpt.sound, n), execution);
  const Index step = std::max<Index>(kHopsInFrame / 2, spectra.n_frames() / kMostFrames);
  const Index n_frames = spectra.n_frames() / step;
  const Index n_strips = transform.strips_below(kLeadingBand / sample_rate);
  // Each bin counts by the root of its amplitude, so that neither an empty band nor one tone
  // decides.
  Eigen::ArrayXd weights(n_strips * kStrip);
  Eigen::ArrayXd delayed(weights.size());
  for_each_strip(n_strips, 16 * n * n * n_frames, execution, [&](Index strip, Scratch&) {
    Eigen::MatrixXcd frames(n_frames, n);
    for (Index lane = 0; lane < kStrip; ++lane) {
      for (Index c = 0; c < n; ++c) {
        for (Index t = 0; t < n_frames; ++t) {
          const BinValues& cell = spectra.row(strip, c)[t * step];
          frames(t, c) = {cell.re.lane[lane], cell.im.lane[lane]};
        }
      }
      const Index bin = strip * kStrip + lane;
      weights[bin] = std::sqrt(frames.norm());
      delayed[bin] = has_delays(frames) ? weights[bin] : 0;
    }
  });
  return delayed.sum() > kLeastDelayed * weights.sum();
}

}  // namespace unbraid
