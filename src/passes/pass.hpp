// A pass: small matrices in, additive sums out.
//
// Each kind has a file in sums/, with a typed function for callers and a `Pass` for the driver.
// A pass is built from its `Spec`, which is plain data so that it can travel to other machines.
#pragma once

#include <memory>
#include <string>
#include <unbraid/sample_source.hpp>
#include <unbraid/types.hpp>
#include <vector>

#include "kernels/dispatch.hpp"
#include "passes/bytes.hpp"
#include "runtime/scratch.hpp"

namespace unbraid {

/// Consecutive samples, one row a signal. Complex signals take two rows: real, then imaginary.
template <class Real>
struct Tile {
  /// Row r of the tile's t-th sample is data[r · stride + t]. A pass may overwrite it.
  /// t runs from −history; samples before the stretch began are zero.
  Real* data;
  Index stride;
  Index rows;
  /// How many samples there are. Zeros follow them up to `padded`, a multiple of kStrip.
  Index length;
  Index padded;
  /// The position of the first, in the `Samples` that runs the pass.
  Index first;
  /// In a pass with history, a tile lies within one stretch: how many of that stretch's samples
  /// came before it, and whether a break follows it.
  Index elapsed;
  bool is_before_break;
  /// Each sample's weight, from the history on and with zeros up to `padded`; or null if all
  /// are 1. A pass must apply it.
  const Real* weight;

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
  /// of it, except that a remote chunk or a stretch starts anywhere.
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

/// How to rebuild a pass of one kind. `rows` counts the tiles' rows, a companion's included.
struct PassKind {
  std::string_view name;
  std::unique_ptr<Pass> (*read)(ByteReader& spec, Index rows);
};

template <class Kind>
constexpr PassKind kind_of() {
  return {Kind::kName, [](ByteReader& spec, Index rows) -> std::unique_ptr<Pass> {
            return std::make_unique<Kind>(spec.take<typename Kind::Spec>(), rows);
          }};
}

/// From its name and its `Spec`.
std::unique_ptr<Pass> read_pass(ByteReader& bytes, Index rows);

}  // namespace unbraid
