// The yardstick of the passes: a loop of nothing but fused multiply-adds.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

struct PeakKernels {
  /// Returns how many flops it did.
  double (*fma_loop)(Size rounds);
};

}  // namespace unbraid::kernels
