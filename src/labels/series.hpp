// Small operations on signals, which labels and the search for bad channels share.
#pragma once

#include <algorithm>
#include <array>
#include <unbraid/sensors.hpp>

namespace unbraid::labels {

using Series = Eigen::ArrayXd;

inline constexpr std::array kSensorTypes = {SensorType::eeg, SensorType::magnetometer,
                                            SensorType::gradiometer, SensorType::other};

/// Samples [first, first + count) × channels.
Eigen::MatrixXd read_matrix(const SampleSource& x, Index first, Index count);

/// `stretches`, or all of `x` if there are none, cut into pieces of at most `longest` samples.
/// Evenly spread pieces are kept, with about `budget` samples in all.
Stretches spread_pieces(const SampleSource& x, const Stretches& stretches, Index longest,
                        Index budget);

/// The mean under a triangle that falls to zero `reach` samples to each side.
Series smoothed(const Series& x, double reach);

/// A low-pass filter's response at `t` samples, for a cutoff at 1 / (2 `period`) cycles a sample.
/// It is zero from kSincLobes periods on.
double windowed_sinc(double t, double period);
inline constexpr Index kSincLobes = 10;

/// 0 of no values.
double median(Series values);

/// a / b, and 0 where b is not positive.
inline double ratio(double a, double b) { return b > 0 ? a / b : 0; }

/// 0 up to `none`, 1 from `full` on, and a line between. `full` may be the lower.
inline double ramp(double x, double none, double full) {
  return std::clamp((x - none) / (full - none), 0.0, 1.0);
}

}  // namespace unbraid::labels
