#include "rooms/spectrogram.hpp"

#include <bit>
#include <numbers>

#include "passes/blocks.hpp"

namespace unbraid::rooms {
namespace {

using kernels::kFrameBatch;

constexpr Index kHopStep = kStrip / kHopsInFrame;
constexpr Index kShortestHop = 2 * kHopStep;
constexpr Index kLongestHop = Index{1} << 16;
constexpr double kFlopsPerPoint = 2000;

/// The samples under a batch of frames, and the part of them that a sound has.
struct Span {
  Span(Index batch, Index hop, Index n_samples)
      : length((kFrameBatch + kHopsInFrame - 1) * hop),
        origin((batch * kFrameBatch - kHopsInFrame + 1) * hop),
        first(std::clamp<Index>(origin, 0, n_samples)),
        count(std::min(origin + length, n_samples) - first) {}

  Index length;
  Index origin;
  Index first;
  Index count;
};

}  // namespace

Spectrogram::Spectrogram(Index n_strips, Index n_channels, Index n_frames)
    : cells_(n_strips, n_channels * (kLongestLag + n_frames) + kLongestLag),
      n_channels_(n_channels),
      n_frames_(n_frames) {
  for (Index strip = 0; strip < n_strips; ++strip) {
    for (Index c = 0; c <= n_channels; ++c) clear(row(strip, c) - kLongestLag, kLongestLag);
  }
}

RowList<BinValues> Spectrogram::rows(Index strip, std::span<const Index> lags) const {
  RowList<BinValues> list;
  for (const Index lag : lags) list.add(row(strip, 0) - lag, n_channels_, row_stride());
  return list;
}

Index ShortTimeTransform::hop_for(double frame_seconds, double sample_rate) {
  const Index steps = std::lround(frame_seconds * sample_rate / kStrip);
  return std::clamp(steps * kHopStep, kShortestHop, kLongestHop);
}

bool ShortTimeTransform::takes_hop(Index hop) {
  return hop >= kShortestHop && hop <= kLongestHop && hop % kHopStep == 0;
}

Index ShortTimeTransform::n_bins(Index hop) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(kHopsInFrame * hop))) / 2;
}

ShortTimeTransform::ShortTimeTransform(Index hop)
    : hop_(hop), fourier_(2 * n_bins(hop)), window_(kHopsInFrame * hop) {
  constexpr double kPi = std::numbers::pi;
  const Complex shift_step = std::polar(1.0, -kPi / static_cast<double>(fourier_.length()));
  const Complex sine_step = std::polar(1.0, kPi / static_cast<double>(window_.size()));
  Eigen::Array<double, Eigen::Dynamic, kHopsInFrame> squares(hop, kHopsInFrame);
  Complex phasor = 1;
  for (double& square : squares.reshaped()) {
    square = phasor.imag() * phasor.imag() * phasor.imag();
    phasor *= sine_step;
  }
  squares.colwise() /= squares.rowwise().sum().eval();
  phasor = 1;
  for (Index n = 0; n < squares.size(); ++n) {
    window_[n] = static_cast<std::complex<float>>(std::sqrt(squares(n)) * phasor);
    phasor *= shift_step;
  }
}

Index ShortTimeTransform::strips_below(double frequency) const {
  const double strips = 2 * frequency * static_cast<double>(n_strips());
  return std::clamp<Index>(std::lround(strips), 1, n_strips());
}

Index ShortTimeTransform::n_frames(Index n_samples) const {
  return round_up((n_samples + hop_ - 1) / hop_ + kHopsInFrame - 1, kernels::kFrameGroup);
}

Spectrogram ShortTimeTransform::analyse(const Eigen::Ref<const Sound>& sound,
                                        const Execution& execution) const {
  const auto& kernel = kernels::active<kernels::ShortTimeKernels>();
  Spectrogram spectra(n_strips(), sound.cols(), n_frames(sound.rows()));
  const Index n_batches = (spectra.n_frames() + kFrameBatch - 1) / kFrameBatch;
  const Index n_tasks = n_batches * sound.cols();
  const double flops = kFlopsPerPoint * static_cast<double>(n_tasks * fourier_.length());
  execution.for_each(n_tasks, flops, [&](Index task) {
    const Index channel = task / n_batches;
    const Index first = task % n_batches * kFrameBatch;
    Scratch& scratch = fresh_scratch();
    const kernels::FrameBatch batch = frame_batch(scratch);
    const Span span(task % n_batches, hop_, sound.rows());
    const float* samples = sound.col(channel).data() + span.first;
    if (span.count < span.length) {
      auto* padded = scratch.take<float>(span.length);
      clear(padded, span.length);
      if (span.count > 0) std::copy_n(samples, span.count, padded + span.first - span.origin);
      samples = padded;
    }
    kernel.cut(batch, samples);
    fourier_.transform(batch.points->re.lane);
    kernel.unpack(batch, spectra.row(0, channel) + first, spectra.strip_stride(),
                  spectra.n_frames() - first);
  });
  return spectra;
}

void ShortTimeTransform::add_sound(const Spectrogram& spectra, Eigen::Ref<Sound> sound,
                                   const Execution& execution) const {
  const auto& kernel = kernels::active<kernels::ShortTimeKernels>();
  // Unpacking doubles.
  const float scale = 1 / (2 * static_cast<float>(fourier_.length()));
  const Index n_batches = (spectra.n_frames() + kFrameBatch - 1) / kFrameBatch;
  // Neighbouring batches add to the same samples, so the even ones go first.
  for (const Index parity : {0, 1}) {
    const Index n_tasks = (n_batches + 1 - parity) / 2 * sound.cols();
    const double flops = kFlopsPerPoint * static_cast<double>(n_tasks * fourier_.length());
    execution.for_each(n_tasks, flops, [&](Index task) {
      const Index channel = task % sound.cols();
      const Index number = task / sound.cols() * 2 + parity;
      const Span span(number, hop_, sound.rows());
      if (span.count <= 0) return;
      Scratch& scratch = fresh_scratch();
      const kernels::FrameBatch batch = frame_batch(scratch);
      const Index first = number * kFrameBatch;
      kernel.pack(batch, spectra.row(0, channel) + first, spectra.strip_stride(),
                  spectra.n_frames() - first);
      fourier_.transform(batch.points->re.lane);
      auto samples = Eigen::VectorXf::Map(scratch.take<float>(span.length), span.length);
      samples.setZero();
      kernel.overlap_add(batch, samples.data());
      sound.col(channel).segment(span.first, span.count) +=
          scale * samples.segment(span.first - span.origin, span.count);
    });
  }
}

kernels::FrameBatch ShortTimeTransform::frame_batch(Scratch& scratch) const {
  return {.points = scratch.take<BinValues>(fourier_.length()),
          .length = fourier_.length(),
          .places = fourier_.places(),
          .window = reinterpret_cast<const float*>(window_.data()),
          .frame = std::ssize(window_),
          .hop = hop_};
}

}  // namespace unbraid::rooms
