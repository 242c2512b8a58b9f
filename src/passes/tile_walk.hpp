// The driver of every pass: reads blocks, cuts them into chunks for threads, and makes tiles.
#pragma once

#include <functional>

#include "passes/samples.hpp"

namespace unbraid {

class TileWalk {
 public:
  /// Gets a tile, the thread's scratch, and the sums of the tile's chunk.
  template <class Real>
  using Visit = std::function<void(const Tile<Real>&, Scratch&, double* sums)>;

  /// Which samples of the view to walk. The first `skip` serve only as history, and tiles number
  /// the next one `first`.
  struct Extent {
    Index skip = 0;
    Index first = 0;
  };

  TileWalk(const Samples& samples, const PassShape& shape, SampleBlock companion, Extent extent);
  TileWalk(const Samples& samples, const PassShape& shape) : TileWalk(samples, shape, {}, {0, 0}) {}

  /// Visits every tile. Chunks do not depend on the thread count, and their sums are added in
  /// order, so neither does the result.
  template <class Real>
  Eigen::VectorXd run(const Visit<Real>& visit);

  /// The sums of `pass` over `extent` of `samples`, on this machine.
  static Eigen::VectorXd sums(const Samples& samples, const Pass& pass,
                              const SampleBlock& companion, Extent extent);

 private:
  template <class Real>
  using RowMajor = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  /// The stretch that holds sample `t` of the view; all one, for a pass with no history.
  [[nodiscard]] Span stretch_of(Index t) const;
  template <class Real>
  Tile<Real> make_tile(Index first, Index length, Scratch& scratch) const;
  template <class Real>
  void from_source(Index first, Index length, Scratch& scratch, kernels::Rows<Real> out) const;
  template <class Real>
  void load_source(Index first, Index length, Scratch& scratch, kernels::Rows<Real> out) const;
  void from_store(Index first, Index length, kernels::Rows<float> out) const;

  const Samples& samples_;
  PassShape shape_;
  SampleBlock companion_;
  Extent extent_;
  /// How many of the view's samples the store holds.
  Index stored_;
  double flops_ = 0;
  Index tile_length_ = 0;
  Index chunk_length_ = 0;

  RowMajor<float> store_projection_;
  RowMajor<float> float_projection_;
  RowMajor<double> double_projection_;
  Eigen::VectorXd zeros_;
  Eigen::VectorXd ones_;

  /// The source's samples that are being walked, and the place of the first in the view.
  SampleBlock block_;
  Index block_first_ = 0;
};

}  // namespace unbraid
