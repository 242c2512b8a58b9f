#include "rooms/excerpt.hpp"

#include <algorithm>

#include "kernels/bin_products.hpp"
#include "rooms/bands.hpp"

namespace unbraid::rooms {
namespace {

constexpr double kStretchSeconds = 4;
constexpr Index kFewestStretches = 4;
constexpr Index kMostStretches = 16;
// Samples of all channels. A fit takes some 80 bytes for each.
constexpr double kMostValues = 6e6;
constexpr Index kSignatureChannels = 4;
constexpr double kSilenceSeconds = 0.016;

/// Whether no channel moves in each run of `length` samples.
std::vector<bool> silent_runs(const Sound& sound, Index length) {
  std::vector<bool> silent;
  for (Index first = 0; first < sound.rows(); first += length) {
    const auto run = sound.middleRows(first, std::min(length, sound.rows() - first));
    silent.push_back(std::ranges::all_of(run.colwise(), [](const auto& channel) {
      return std::ranges::all_of(channel, [&](float value) { return value == channel[0]; });
    }));
  }
  return silent;
}

/// Where a stretch's sound comes from, however loud it is: the cross-spectra of a few channels,
/// with every frame of every bin scaled to unit power.
Eigen::VectorXf signature(const SampleBlock& block, const ShortTimeTransform& transform,
                          Index n_strips, const Execution& execution) {
  const Sound all = to_sound({&block, 1}, mean_of({&block, 1})).sound;
  const Index n = std::min(kSignatureChannels, all.cols());
  const Spectrogram x = transform.analyse(spread_channels(all, n), execution);
  const UsedFrames used(std::vector<float>(x.n_frames(), 1));
  Eigen::MatrixXf entries(n * (n - 1) * kStrip, n_strips);
  for_each_strip(n_strips, n * n * x.n_frames(), execution, [&](Index strip, Scratch& scratch) {
    const BinReals* weights = inverse_power(x.rows(strip), used, scratch);
    auto* matrix = scratch.take<BinValues>(n * n);
    kernels::active<kernels::BinProductKernels>().covariances(x.rows(strip), n, {&weights, 1},
                                                              x.n_frames(), matrix);
    Lanes trace = Lanes::Constant(1e-12F);
    for (Index i = 0; i < n; ++i) trace += lanes(matrix[i * n + i].re);
    float* entry = entries.col(strip).data();
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < i; ++j, entry += 2 * kStrip) {
        Lanes::Map(entry) = lanes(matrix[i * n + j].re) / trace;
        Lanes::Map(entry + kStrip) = lanes(matrix[i * n + j].im) / trace;
      }
    }
  });
  return entries.reshaped();
}

/// Half are spread evenly over the sound that has a direction. Each of the others is the one least
/// like those before it (a greedy D-optimal design), which finds a speaker who says little.
std::vector<Index> choose_stretches(const Eigen::MatrixXf& signatures, Index count) {
  const Eigen::ArrayXf strength = signatures.colwise().squaredNorm().array() + 1e-12F;
  const float ridge = 0.1F * strength.maxCoeff();
  Eigen::ArrayXf novelty = strength;
  Eigen::MatrixXf factor(strength.size(), count);
  std::vector<Index> chosen;
  const auto choose = [&](Index stretch) {
    const Index k = std::ssize(chosen);
    factor.col(k) = (signatures.transpose() * signatures.col(stretch) -
                     factor.leftCols(k) * factor.row(stretch).head(k).transpose()) /
                    std::sqrt(std::max(novelty[stretch], 0.0F) + ridge);
    novelty -= factor.col(k).array().square();
    novelty[stretch] = -std::numeric_limits<float>::infinity();
    chosen.push_back(stretch);
  };
  const Index n_even = count / 2;
  const float spacing = strength.sum() / static_cast<float>(n_even);
  float passed = spacing / 2;
  for (Index stretch = 0; stretch < strength.size(); ++stretch) {
    passed += strength[stretch];
    if (passed < spacing) continue;
    passed = std::fmod(passed, spacing);
    choose(stretch);
  }
  while (std::ssize(chosen) < count) choose(std::ranges::max_element(novelty) - novelty.begin());
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

UsedFrames Excerpt::used_frames(const ShortTimeTransform& transform, Index history) const {
  const Index hop = transform.hop();
  const Index n_frames = transform.n_frames(sound.rows());
  std::vector<float> flags(n_frames, 1);
  const auto leave_out = [&](Index first, Index count) {
    std::fill(flags.begin() + first, flags.begin() + std::min(first + count, n_frames), 0);
  };
  const std::vector<bool> silent = silent_runs(sound, hop);
  for (Index t = 0; t < std::ssize(silent); ++t) {
    if (silent[t]) leave_out(t, kHopsInFrame);
  }
  leave_out(std::ssize(silent) + kHopsInFrame - 1, n_frames);
  for (const Index splice : splices) leave_out(splice / hop, kHopsInFrame + history);
  return UsedFrames(std::move(flags));
}

double Excerpt::sounding_seconds() const {
  const Index length = std::max<Index>(std::lround(kSilenceSeconds * sample_rate), 2);
  const Index silent = length * std::ranges::count(silent_runs(sound, length), true);
  return static_cast<double>(std::max<Index>(sound.rows() - silent, 0)) / sample_rate;
}

Excerpt take_excerpt(const SampleStream& x, double sample_rate, Index n_candidates,
                     Execution& execution) {
  const Index length = std::lround(kStretchSeconds * sample_rate);
  const double fitting = kMostValues / static_cast<double>(length * x.n_channels());
  const Index count = std::clamp(static_cast<Index>(fitting), kFewestStretches, kMostStretches);
  Excerpt excerpt;
  excerpt.sample_rate = sample_rate;
  std::vector<SampleBlock> blocks;
  if (x.n_samples() < (count + 1) * length) {
    blocks.push_back(read_finite(x, 0, x.n_samples()));
  } else {
    n_candidates = std::min(n_candidates, x.n_samples() / length);
    const auto start = [&](Index i) {
      return n_candidates == x.n_samples() / length ? i * length
                                                    : i * (x.n_samples() / n_candidates);
    };
    const ShortTimeTransform transform(ShortTimeTransform::hop_for(kShortFrame, sample_rate));
    const Index n_strips = transform.strips_below(kLeadingBand / sample_rate);
    Eigen::MatrixXf signatures;
    for (Index i = 0; i < n_candidates; ++i) {
      const Eigen::VectorXf own =
          signature(read_finite(x, start(i), length), transform, n_strips, execution);
      signatures.resize(own.size(), n_candidates);
      signatures.col(i) = own;
      execution.poll();
    }
    Index end = 0;
    for (const Index i : choose_stretches(signatures, count)) {
      if (start(i) != end) excerpt.splices.push_back(std::ssize(blocks) * length);
      blocks.push_back(read_finite(x, start(i), length));
      end = start(i) + length;
    }
  }
  excerpt.mean = mean_of(blocks);
  excerpt.sound = to_sound(blocks, excerpt.mean).sound;
  return excerpt;
}

}  // namespace unbraid::rooms
