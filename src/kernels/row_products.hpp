// Sample-by-sample products of rows, from which the fourth-order passes are made.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

/// `length` is a multiple of kStrip throughout.
struct RowProductKernels {
  /// out_r[t] = in_r[t] · weight[t], for each row of `in`. `out` may be `in`.
  void (*scale)(Rows<const float> in, const float* weight, Size length, Rows<float> out);

  /// out[t] = Σ_r a_r[t] · b_r[t].
  void (*dot)(Rows<const float> a, Rows<const float> b, Size length, float* out);
};

}  // namespace unbraid::kernels
