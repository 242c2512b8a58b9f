// Applying a tile's weights, in passes that are sums of products.
#pragma once

#include "kernels/products.hpp"
#include "passes/pass.hpp"

namespace unbraid {

/// `rows`, which are as long as the tile, times its weights. Free where it has none.
template <class Real>
kernels::Rows<const Real> weighted(kernels::Rows<const Real> rows, const Tile<Real>& tile,
                                   Scratch& scratch) {
  if (tile.weight == nullptr) return rows;
  const auto out = scratch.take_rows<Real>(rows.count, tile.padded);
  for (Index r = 0; r < rows.count; ++r) {
    for (Index t = 0; t < tile.padded; ++t) {
      out.data[r * out.stride + t] = rows.data[r * rows.stride + t] * tile.weight[t];
    }
  }
  return read_only(out);
}

/// The mean weight of the `length` samples from `start` on, which may lie in the tile's history.
inline float frame_weight(const Tile<float>& tile, Index start, Index length) {
  if (tile.weight == nullptr) return 1;
  const Index first = std::max(start, -tile.elapsed);
  const Index end = std::min(start + length, tile.length);
  return end > first ? Eigen::ArrayXf::Map(tile.weight + first, end - first).mean() : 0;
}

/// Adds the lower triangle of Σ w a aᵀ, row-major. `heavy` is `weighted(rows, ...)`.
template <class Real>
void add_weighted_gram(kernels::Rows<const Real> rows, kernels::Rows<const Real> heavy,
                       Index length, double* sums) {
  const auto& products = kernels::active<kernels::ProductKernels<Real>>();
  if (heavy.data == rows.data) return products.add_gram(rows, length, sums, rows.count);
  products.add_outer(rows, heavy, length, sums, rows.count);
}

}  // namespace unbraid
