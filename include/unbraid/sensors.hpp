// The sensors of a recording: which are bad, and maps of the head between them.
#pragma once

#include <optional>
#include <string>
#include <unbraid/sample_source.hpp>
#include <vector>

namespace unbraid {

enum class SensorType { eeg, magnetometer, gradiometer, other };

struct Sensor {
  std::string name;
  SensorType type = SensorType::other;
  /// In any unit: x to the right, y to the nose, z up.
  std::optional<Eigen::Vector3d> position = {};
};

/// Unbroken runs of samples, ascending.
using Stretches = std::vector<Span>;

struct BadChannel {
  Index index = 0;
  /// Otherwise it is noise, which no other channel of its type shares.
  bool is_flat = false;
  /// How much of the recording is flat or noise: over a half.
  double share = 0;
};

/// Reads a bounded number of windows from `stretches`, or from all of `x` if there are none.
/// Channels of type `other` need have nothing in common, so they are never called noise.
std::vector<BadChannel> find_bad_channels(const SampleSource& x,
                                          const std::vector<SensorType>& types,
                                          const Stretches& stretches = {});

/// Positions (sensors × 3) as seen from above, nose up (sensors × 2). The distance from the origin
/// is the angle from the top of the best-fitting sphere, and is 1 on its equator.
Matrix<double> flatten_positions(const Matrix<double>& positions);

/// The biharmonic spline through `values` (places × maps) at `points` (points × maps). It depends
/// on the scale, and suits a head of radius 0.5.
Matrix<double> interpolate_maps(const Matrix<double>& places, const Matrix<double>& values,
                                const Matrix<double>& points);

}  // namespace unbraid
