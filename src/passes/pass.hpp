// A pass: small matrices in, additive sums out.
//
// Each kind has a file in sums/, with a typed function for callers and a `Pass` for the driver.
#pragma once

#include <memory>
#include <string>
#include <unbraid/sample_source.hpp>
#include <unbraid/types.hpp>
#include <vector>

#include "kernels/dispatch.hpp"
#include "runtime/scratch.hpp"

namespace unbraid {

/// Plain data, so that it can travel to other machines.
struct PassSpec {
  /// A name from the table in pass_table.cpp.
  std::string kind;
  std::vector<Eigen::MatrixXd> params = {};
  /// A signal that goes with the samples (samples × columns), or empty. Tiles carry it as further
  /// rows, neither centred nor projected, and with no history.
  SampleBlock companion = {};
};

/// Consecutive samples, one row a signal. Complex signals take two rows: real, then imaginary.
template <class Real>
struct Tile {
  /// Row r of the tile's t-th sample is data[r · stride + t]. A pass may overwrite it.
  /// t runs from −history; samples before the start are zero.
  Real* data;
  Index stride;
  Index rows;
  /// How many samples there are. Zeros follow them up to `padded`, a multiple of kStrip.
  Index length;
  Index padded;
  /// The position of the first, in the `Samples` that runs the pass.
  Index first;

  [[nodiscard]] Real* row(Index r) const { return data + r * stride; }
  /// The rows, `lag` samples earlier.
  [[nodiscard]] kernels::Rows<const Real> view(Index lag = 0) const {
    return {data - lag, stride, rows};
  }
};

struct PassShape {
  Index n_sums = 0;
  /// Rough work a sample, which decides on threads and chunks.
  double flops = 0;
  /// Earlier samples that each tile needs.
  Index history = 0;
  /// The longest tile, a multiple of kStrip; 0 leaves it to the driver. Tiles start at multiples
  /// of it, except that a remote chunk starts anywhere.
  Index tile_length = 0;
  /// Whether the pass takes tiles of double and not of float.
  bool in_double = false;
};

/// Threads share one Pass, so `add` keeps its state in `scratch` and `sums`.
class Pass {
 public:
  virtual ~Pass() = default;
  [[nodiscard]] virtual PassShape shape() const = 0;

  /// Adds a tile's share to `sums`. Override the one that `in_double` names.
  virtual void add(const Tile<float>& tile, Scratch& scratch, double* sums) const;
  virtual void add(const Tile<double>& tile, Scratch& scratch, double* sums) const;
};

/// `rows` counts the tiles' rows, a companion's included.
std::unique_ptr<Pass> make_pass(const PassSpec& spec, Index rows);

}  // namespace unbraid
