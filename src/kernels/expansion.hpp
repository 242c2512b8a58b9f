// NLExp's expansions of a row of samples.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

/// In the order of unbraid::Expansion::Function.
enum class ExpansionShape { identity, sigmoid, tanh, cos, sin, square, cube };

/// f(y) = shape(rate · y) − offset.
struct RowExpansion {
  ExpansionShape shape;
  float rate, offset;
};

/// Rows hold `length` samples and are padded to a multiple of kStrip, where results are 0.
struct ExpansionKernels {
  /// Writes f(y) and f′(y), each within 1e-6 (1 + |rate · y|) of its size.
  void (*expand)(RowExpansion expansion, const float* y, Size length, float* value, float* slope);
};

}  // namespace unbraid::kernels
