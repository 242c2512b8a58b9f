// The inner loops of Jacobi joint diagonalisation. A row holds one entry of every matrix.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

/// `length` is a multiple of kStrip throughout.
template <class Real>
struct RotationKernels {
  /// rows[i] ← Σ_j weights[i · count + j] · rows[j], for a `count` of 3, 4 or 8.
  void (*mix)(Real* const* rows, const Real* weights, int count, Size length);

  /// With h = (first − second, 2 real, 2 imaginary): sums[0..5] = Σ h hᵀ as the lower triangle by
  /// rows, and sums[6] = Σ first² + second². `imaginary` may be null.
  void (*pair_sums)(const Real* first, const Real* second, const Real* real, const Real* imaginary,
                    Size length, double* sums);
};

}  // namespace unbraid::kernels
