// A small matrix that a pass applies to each tile.
#pragma once

#include "kernels/products.hpp"
#include "passes/pass.hpp"

namespace unbraid {

class TileProjection {
 public:
  /// An empty matrix is the identity.
  explicit TileProjection(const Eigen::MatrixXd& matrix) : matrix_(matrix.cast<float>()) {}

  [[nodiscard]] Index rows() const { return matrix_.rows(); }

  [[nodiscard]] kernels::Rows<const float> operator()(const Tile<float>& tile,
                                                      Scratch& scratch) const {
    if (matrix_.size() == 0) return tile.view();
    const auto out = scratch.take_rows<float>(matrix_.rows(), tile.padded);
    kernels::active<kernels::ProductKernels<float>>().project(
        matrix_.data(), {tile.data, kernels::kStrip, tile.stride, tile.rows}, tile.padded, out);
    return read_only(out);
  }

  /// A tile of the projected rows. `history` is a multiple of kStrip.
  [[nodiscard]] Tile<float> with_history(Tile<float> tile, Index history, Scratch& scratch) const {
    if (matrix_.size() == 0) return tile;
    Tile<float> longer = tile;
    longer.data -= history;
    longer.padded += history;
    const kernels::Rows<const float> out = (*this)(longer, scratch);
    tile.data = const_cast<float*>(out.data) + history;
    tile.stride = out.stride;
    tile.rows = out.count;
    return tile;
  }

 private:
  Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> matrix_;
};

}  // namespace unbraid
