// Sample-by-sample products of rows.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

/// `length` is a multiple of kStrip throughout, and nothing needs alignment.
struct RowProductKernels {
  /// out[t] = a[t] · b[t]; `out` may be `a`.
  void (*multiply)(const float* a, const float* b, Size length, float* out);

  /// out[t] += a[t] · b[t].
  void (*add_product)(const float* a, const float* b, Size length, float* out);

  /// Σ_t a[t] · b[t] · c[t].
  double (*triple_dot)(const float* a, const float* b, const float* c, Size length);

  /// out_r[t] = in_r[t] · weight[t], for each row of `in`. `out` may be `in`.
  void (*scale)(Rows<const float> in, const float* weight, Size length, Rows<float> out);

  /// out[t] = Σ_r a_r[t] · b_r[t], over at least one row.
  void (*dot)(Rows<const float> a, Rows<const float> b, Size length, float* out);
};

}  // namespace unbraid::kernels
