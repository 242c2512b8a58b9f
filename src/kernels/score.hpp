// Score functions ψ = G′ on a row of samples, and the bins that fitted ones are defined on.
#pragma once

#include <cstdint>

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

/// A sample's bin is that of v = (y − centre) · scale: each octave of 1 + |v| is cut into
/// kBinsPerOctave equal bins, on both sides. That is the top bits of a float.
inline constexpr int kBinsPerOctave = 64;
inline constexpr int kBins = 2 * 12 * kBinsPerOctave;

/// From `start` on, with d = y − start: ψ = score + slope · d, G = loss + (score + slope · d/2) d.
struct ScorePiece {
  float start, score, slope, loss;
};

struct ScoreTable {
  float centre, scale;
  const std::uint8_t* piece_of_bin;
  const ScorePiece* pieces;
};

enum class ScoreShape {
  tanh,   ///< f = tanh(a y), F = log cosh(a y) / a; both within 3e-7 (1 + |y|)
  gauss,  ///< f = y exp(−a y²/2), F = −exp(−a y²/2) / a; the same bound
  cube,   ///< f = y³, F = y⁴/4
  table,  ///< piecewise linear
};

/// ψ(y) = gain · f(y) + linear · y.
struct RowScore {
  ScoreShape shape;
  float alpha, gain, linear;
  ScoreTable table;
};

/// Sums over the samples of a row. `score` is that of f, and only for tables.
struct RowSums {
  double loss, score, slope, power;
};

/// Rows hold `length` samples, then zeros up to a multiple of kStrip, which count for nothing.
/// A `weight` row, where it is not null, multiplies all that is written, summed or counted.
struct ScoreKernels {
  /// Writes ψ(y), and ψ′(y) unless `slope` is null. Returns Σ G, Σ ψ, Σ ψ′ and Σ y².
  RowSums (*apply)(const RowScore& score, const float* y, const float* weight, Size length,
                   float* psi, float* slope);

  /// radius = |re + i im|, never 0.
  void (*modulus)(const float* re, const float* im, Size length, float* radius);
  /// From ψ and ψ′ of the radius, in the first rows of `psi` and `slope`, to the gradient of
  /// G(|y|) and the diagonal of its Hessian, in two rows each. Adds Σ re², Σ im², the sums of
  /// that diagonal and the sum of the Hessian's other entry to the five `sums`.
  void (*spread_radial)(Rows<const float> y, const float* radius, Size length, Rows<float> psi,
                        Rows<float> slope, double* sums);

  /// counts[bin of y] += 1.
  void (*count_bins)(float centre, float scale, const float* y, const float* weight, Size length,
                     double* counts);
};

}  // namespace unbraid::kernels
