// The short-time Fourier transform of several channels, laid out for SIMD across bins.
#pragma once

#include <span>

#include "kernels/short_time.hpp"
#include "numeric/fourier.hpp"
#include "rooms/sound.hpp"
#include "rooms/strips.hpp"
#include "runtime/execution.hpp"

namespace unbraid::rooms {

/// Frames overlap by three quarters. Frame t ends with sample (t + 1) · hop.
inline constexpr Index kHopsInFrame = 4;

/// For each strip of bins, a row of frames for each channel. Silent frames lie around each row.
class Spectrogram {
 public:
  static constexpr Index kLongestLag = 7;

  Spectrogram() = default;
  /// The frames are left uninitialised. Their number is a multiple of kernels::kFrameGroup.
  Spectrogram(Index n_strips, Index n_channels, Index n_frames);

  [[nodiscard]] Index n_strips() const { return cells_.n_strips(); }
  [[nodiscard]] Index n_channels() const { return n_channels_; }
  [[nodiscard]] Index n_frames() const { return n_frames_; }
  [[nodiscard]] Index row_stride() const { return kLongestLag + n_frames_; }
  [[nodiscard]] Index strip_stride() const { return cells_.size(); }

  [[nodiscard]] BinValues* row(Index strip, Index channel) {
    return cells_[strip] + channel * row_stride() + kLongestLag;
  }
  [[nodiscard]] const BinValues* row(Index strip, Index channel) const {
    return cells_[strip] + channel * row_stride() + kLongestLag;
  }
  /// All the channels at the first lag, then all at the next, and so on.
  [[nodiscard]] RowList<BinValues> rows(Index strip, std::span<const Index> lags) const;
  [[nodiscard]] RowList<BinValues> rows(Index strip) const {
    return {row(strip, 0), n_channels_, row_stride()};
  }

 private:
  Strips<BinValues> cells_;
  Index n_channels_ = 0;
  Index n_frames_ = 0;
};

/// The window is sin^1.5, scaled so that its squares add up to 1. It holds more of an echo than
/// Hann's, and leaks less than the sine. Frames are padded with zeros to a power of two.
class ShortTimeTransform {
 public:
  /// The hop nearest to a quarter of `frame_seconds` that the transform takes.
  static Index hop_for(double frame_seconds, double sample_rate);
  static bool takes_hop(Index hop);
  static Index n_bins(Index hop);

  explicit ShortTimeTransform(Index hop);

  [[nodiscard]] Index hop() const { return hop_; }
  [[nodiscard]] Index n_strips() const { return n_bins(hop_) / kStrip; }
  /// The strips below a frequency, given in cycles a sample. At least one.
  [[nodiscard]] Index strips_below(double frequency) const;
  /// Enough to give back every sample.
  [[nodiscard]] Index n_frames(Index n_samples) const;

  [[nodiscard]] Spectrogram analyse(const Eigen::Ref<const Sound>& sound,
                                    const Execution& execution) const;
  /// Adds the sound of `spectra` to `sound`.
  void add_sound(const Spectrogram& spectra, Eigen::Ref<Sound> sound,
                 const Execution& execution) const;

 private:
  [[nodiscard]] kernels::FrameBatch frame_batch(Scratch& scratch) const;

  Index hop_;
  FourierBatch fourier_;
  std::vector<std::complex<float>> window_;
};

}  // namespace unbraid::rooms
