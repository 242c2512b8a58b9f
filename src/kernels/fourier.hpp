// Many Fourier transforms at once, one in each vector lane.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

struct FourierKernels {
  /// kStrip complex transforms in place. Each of the `length` points, a power of two, is kStrip
  /// real parts and then kStrip imaginary ones; the results come in bit-reversed order.
  /// `twiddles` holds exp(−2πi k / length) for k < length / 2, as real and imaginary parts.
  void (*transform)(float* points, Size length, const float* twiddles);
};

}  // namespace unbraid::kernels
