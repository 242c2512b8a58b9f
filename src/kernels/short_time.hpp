// The steps around the Fourier kernel that make and undo a short-time transform.
//
// The transform has one frame in each lane, and a spectrogram one bin, so each step transposes.
// Bin k lies at k + ½ cycles a transform: none is purely real, and they fill whole strips.
#pragma once

#include <cstdint>

#include "kernels/bins.hpp"

namespace unbraid::kernels {

/// Frames in one transform: real signals go in pairs.
inline constexpr Size kFrameBatch = 2 * kStrip;

struct FrameBatch {
  /// The transform's `length` points, and where it leaves each result.
  BinValues* points;
  Size length;
  const std::uint32_t* places;
  /// The window times exp(−πi n / length), as real and imaginary parts.
  const float* window;
  /// A multiple of kStrip, at most `length`.
  Size frame;
  Size hop;
};

struct ShortTimeKernels {
  /// Fills the points with kFrameBatch windowed frames, the first of which starts at `signal`.
  void (*cut)(const FrameBatch& batch, const float* signal);
  /// After the transform: frame t < count of strip s goes to spectra[s · stride + t].
  void (*unpack)(const FrameBatch& batch, BinValues* spectra, Size stride, Size count);
  /// Fills the points so that a forward transform undoes `unpack`. Further frames are zero.
  void (*pack)(const FrameBatch& batch, const BinValues* spectra, Size stride, Size count);
  /// After that transform: adds the windowed frames to `signal`.
  void (*overlap_add)(const FrameBatch& batch, float* signal);
};

}  // namespace unbraid::kernels
