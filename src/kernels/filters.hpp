// Filtering one signal along time, and dividing it by its local loudness.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

/// Tap k weighs the sample k · spacing earlier; a negative spacing looks ahead.
struct Taps {
  const float* weights;
  Size count;
  Size spacing;
};

/// `length` is a multiple of kStrip throughout, and nothing needs alignment.
struct FilterKernels {
  /// out[t] = Σ_k weights[k] · in[t − k · spacing].
  void (*filter)(Taps taps, const float* in, Size length, float* out);

  /// The same, added to `out`.
  void (*add_filtered)(Taps taps, const float* in, Size length, float* out);

  /// gain[t] = 1 / √(floor + power[t]), and 0 where the weight is 0. Returns the weighted sum of
  /// the gains' logarithms.
  double (*gains)(const float* power, float floor, const float* weight, Size length, float* gain);

  /// The slope of a sample's loss in its variance, doubled:
  /// moment[t] ← (parts − moment[t]) · gain[t]².
  void (*variance_slopes)(const float* gain, float parts, Size length, float* moment);
};

}  // namespace unbraid::kernels
