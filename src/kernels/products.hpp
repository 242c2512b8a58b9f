// The two matrix products of a pass.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

/// Samples to be multiplied: row r of sample t is at
/// data[(t / kStrip) · strip_stride + r · row_stride + t % kStrip].
template <class Real>
struct Strips {
  const Real* data;
  Size strip_stride;
  Size row_stride;
  Size rows;
};

/// `length` is a multiple of kStrip throughout.
template <class Real>
struct ProductKernels {
  /// out = matrix · in, with `matrix` row-major, out.count × in.rows.
  void (*project)(const Real* matrix, Strips<Real> in, Size length, Rows<Real> out);

  /// sums[i · sums_stride + j] += Σ_t a_i[t] b_j[t]. The rows need no alignment.
  void (*add_outer)(Rows<const Real> a, Rows<const Real> b, Size length, double* sums,
                    Size sums_stride);

  /// The same with b = a, for j ≤ i. Some entries above the diagonal are written too.
  void (*add_gram)(Rows<const Real> a, Size length, double* sums, Size sums_stride);

  /// sums[i] += Σ_t a_i[t].
  void (*add_row_sums)(Rows<const Real> a, Size length, double* sums);
};

}  // namespace unbraid::kernels
