// The likelihood pass of sources whose variance changes over time and frequency.
//
// Frames come from a modified discrete cosine transform with a sine window. It is orthonormal and
// real, so one W serves all bins, and lengths compare with those of the samples.
#pragma once

#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

/// The frames that lie within one stretch, on a grid fixed to the recording.
struct Frames {
  /// The samples, or if `is_transformed` their coefficients, frame after frame.
  Samples values;
  /// Coefficients a frame, and samples between two frames: a multiple of kStrip.
  Index hop = 0;
  bool is_transformed = false;

  [[nodiscard]] Frames projected(const Eigen::MatrixXd& matrix) const {
    return {values.projected(matrix), hop, is_transformed};
  }
};

/// The transformed frames of real `samples`, in memory: for a bounded subsample.
Frames hold_frames(const Samples& samples, Index hop);

/// A coefficient's variance is spectrum(bin) · (floor + the frame's mean of c² / spectrum).
struct FrameModel {
  Eigen::VectorXd spectrum;
  double floor = 0;

  auto fields(this auto& self) { return std::tie(self.spectrum, self.floor); }
};

/// Means over the coefficients. Rows are the modelled signals, and columns all of them.
struct FrameMoments {
  /// E[ψ_i y_j] and E[ψ′_i y_j²], each empty unless asked for.
  Eigen::MatrixXd cross, curvature;
  /// Bins × modelled signals: E[ψ y], which is alike in all bins where the spectrum is right.
  Eigen::MatrixXd by_bin;
  /// −E[log p]; and the mean logarithm of a frame's mean of c² / spectrum.
  Eigen::VectorXd loss, log_power;
};

enum class Derivatives { none, first, second };

/// `models` are those of the first signals.
FrameMoments frame_moments(const Frames& frames, const std::vector<FrameModel>& models,
                           Derivatives derivatives);

}  // namespace unbraid
