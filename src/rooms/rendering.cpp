#include "rooms/rendering.hpp"

#include "kernels/bin_powers.hpp"
#include "rooms/bands.hpp"
#include "rooms/regression.hpp"

namespace unbraid::rooms {
namespace {

// In long frames. A block is at least twice its margins, which are computed and dropped.
constexpr Index kBlockFrames = 256;
// The filters' error, as a share of the recent power. It is larger in the lowest strips, where
// close microphones hear nearly the same.
constexpr float kLeak = 0.02F;
constexpr float kLowLeak = 0.04F;
// A frame's fall in power in a room with long echoes.
constexpr float kDecay = 0.85F;
// Short frames after which the mask has forgotten: kDecay to this power is 3e-5.
constexpr Index kMaskMemory = 64;

}  // namespace

Renderer::Renderer(const ConvolutiveModel& model)
    : model_(&model),
      filters_(RoomFilters::of(model)),
      long_frames_(model.hop),
      short_frames_(ShortTimeTransform::hop_for(kShortFrame, model.sample_rate)) {}

void Renderer::render(const SampleStream& x, Index first, Index count, Execution& execution,
                      const std::function<void(const Block&)>& take) const {
  const Index hop = long_frames_.hop();
  const Index short_hop = short_frames_.hop();
  const Index after =
      (kHopsInFrame + filters_.n_sources * filters_.reach()) * hop + kHopsInFrame * short_hop;
  const Index before =
      after + (filters_.n_past() + filters_.n_lags()) * hop + kMaskMemory * short_hop;
  const Index length = std::max(kBlockFrames * hop, 2 * (before + after));
  for (Index start = first; start < first + count; start += length) {
    const Index n_samples = std::min(length, first + count - start);
    // Frames lie on one grid, wherever a block begins.
    const Index origin = std::max<Index>(start - before, 0) / hop * hop;
    const Index n_read = std::min(start + n_samples + after, x.n_samples()) - origin;
    const SampleBlock block = read_finite(x, origin, n_read);
    const auto [sound, scale] = to_sound({&block, 1}, model_->mean);
    const Spectrogram y = filters_.separate(long_frames_.analyse(sound, execution), execution);
    const auto heard_at = [&](Index microphone, bool dry) -> Sound {
      execution.poll();
      Sound linear = Sound::Zero(n_read, filters_.n_sources);
      long_frames_.add_sound(filters_.heard_at(microphone, dry, y, execution), linear, execution);
      const Index skipped = std::min((short_hop - origin % short_hop) % short_hop, start - origin);
      mask(linear.bottomRows(n_read - skipped), execution);
      return linear.middleRows(start - origin, n_samples);
    };
    take({start, slice(block, start - origin, n_samples), scale, heard_at});
  }
}

void Renderer::mask(Eigen::Ref<Sound> sources, const Execution& execution) const {
  if (sources.cols() == 1) return;
  Spectrogram y = short_frames_.analyse(sources, execution);
  const Index products = 4 * y.n_channels() * y.n_frames();
  for_each_strip(y.n_strips(), products, execution, [&](Index strip, Scratch&) {
    const float leak = kLeak + kLowLeak / static_cast<float>((strip + 1) * (strip + 1));
    kernels::active<kernels::BinPowerKernels>().mask(y.row(strip, 0), y.n_channels(),
                                                     y.row_stride(), y.n_frames(), leak, kDecay);
  });
  sources.setZero();
  short_frames_.add_sound(y, sources, execution);
}

}  // namespace unbraid::rooms
