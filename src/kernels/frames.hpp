// The likelihood of a signal's frames, whose variance is a spectrum times an envelope.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

/// Each frame is `bins` coefficients c, a multiple of kStrip. With p = c² · precision, its envelope
/// is e = floor + mean p, and c has Student's density of 6 degrees of freedom and variance e /
/// precision.
struct FrameScore {
  const float* precision;
  Size bins;
  float floor;
};

struct FrameSums {
  /// Of −log p(c), less ½ log precision for each coefficient.
  double loss;
  /// Once a frame: of the logarithm of the mean p.
  double log_power;
};

struct FrameKernels {
  /// Writes the loss's slope in each coefficient to `psi`, and its curvature to `slope` unless that
  /// is null. Adds c ψ to `moments`, one a bin. All is multiplied by `weight`, one a frame.
  FrameSums (*apply)(const FrameScore& score, const float* c, const float* weight, Size n_frames,
                     float* psi, float* slope, float* moments);

  /// Windows the 2 · `bins` samples of `in`, and folds them into the `bins` values whose DCT-IV is
  /// their modified discrete cosine transform. `in` needs no alignment.
  void (*fold)(const float* window, const float* in, Size bins, float* out);
};

}  // namespace unbraid::kernels
