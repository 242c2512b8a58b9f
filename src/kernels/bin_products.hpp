// Products over the frames of a strip of bins.
#pragma once

#include "kernels/bins.hpp"

namespace unbraid::kernels {

struct BinProductKernels {
  /// For each row of weights w, the matrix Σₜ w(t) xᵢ(t) conj(xⱼ(t)), by rows. Only the entries
  /// with j ≤ i and j < n_columns are meaningful.
  void (*covariances)(FrameRows<BinValues> x, Size n_columns, FrameRows<BinReals> weights,
                      Size n_frames, BinValues* matrices);
  /// y(t) = Σᵢ taps[i] xᵢ(t).
  void (*filter)(FrameRows<BinValues> x, const BinValues* taps, Size n_frames, BinValues* y);
};

}  // namespace unbraid::kernels
