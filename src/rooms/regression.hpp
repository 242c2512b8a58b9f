// Least squares in each bin of a strip.
#pragma once

#include "rooms/spectrogram.hpp"

namespace unbraid::rooms {

/// Which frames of a spectrogram a fit rests on.
struct UsedFrames {
  explicit UsedFrames(std::vector<float> frame_flags);

  /// 1 or 0 for each frame, and the same in every bin.
  std::vector<float> flags;
  std::vector<BinReals> weights;
  float count = 0;

  [[nodiscard]] Index n_frames() const { return std::ssize(flags); }
};

/// Calls task(strip, scratch) for the first `n_strips`, each of which multiplies about `products`
/// pairs of cells.
template <class Task>
void for_each_strip(Index n_strips, Index products, const Execution& execution, const Task& task) {
  execution.for_each(n_strips, 16.0 * kStrip * static_cast<double>(n_strips * products),
                     [&](Index strip) { task(strip, fresh_scratch()); });
}

/// Weights that bring each used frame of `rows` to the same power, down to a floor.
BinReals* inverse_power(const RowList<BinValues>& rows, const UsedFrames& used, Scratch& scratch);

/// Fills each channel of `y` with its own filter of `rows`. `taps` is channels × rows.
void filter_each(const RowList<BinValues>& rows, const BinValues* taps, Spectrogram& y,
                 Index strip);

/// out = target − Σᵢ taps[i] rowsᵢ. `out` may be the target.
void subtract_prediction(RowList<BinValues> rows, const BinValues* taps, const BinValues* target,
                         Index n_frames, BinValues* out, Scratch& scratch);

/// Fills `taps`, targets × inputs, with the weighted prediction of the later rows from the first
/// `n_inputs`. The inputs' covariance is loaded by `ridge` of its mean diagonal.
void regress(const RowList<BinValues>& rows, Index n_inputs, const BinReals* weights,
             Index n_frames, float ridge, BinValues* taps, Scratch& scratch);

/// Fills `axes`, channels × channels, with the filters that give the principal components, and
/// `variances` with theirs, largest first.
void principal_axes(const RowList<BinValues>& rows, const UsedFrames& used, BinValues* axes,
                    BinReals* variances, Scratch& scratch);

}  // namespace unbraid::rooms
