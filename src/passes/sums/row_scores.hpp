// A score function ψ = G′ for each row, and applying them to a tile.
#pragma once

#include <span>
#include <vector>

#include "passes/sums/histogram.hpp"

namespace unbraid {

using kernels::ScoreShape;

/// ψ(y) = gain · f(y) + linear · y, where f has the given shape.
struct Score {
  ScoreShape shape = ScoreShape::tanh;
  double alpha = 1;
  double gain = 1;
  double linear = 0;
  /// Where `grid.radial`, G is a function of the modulus of this row and the next, whose own score
  /// is ignored. The rest of the grid serves tables.
  BinGrid grid = {};
  /// A table: f takes `values` at the lower edges of the ascending bins `knots` (at most 255), is
  /// linear between them and constant beyond. Its integral is 0 at the knot where |f| is least.
  std::vector<int> knots = {};
  std::vector<double> values = {};

  auto fields(this auto& self) {
    return std::tie(self.shape, self.alpha, self.gain, self.linear, self.grid, self.knots,
                    self.values);
  }
};

/// The scores in the kernels' form, for use within a pass.
class RowScores {
 public:
  /// What `apply` sums for each row: G, ψ′, y², for a table f, and for a radial score ∂ψ_re/∂im.
  enum Sum { kLoss, kSlope, kPower, kScore, kTwist, kSums };

  explicit RowScores(std::span<const Score> scores);

  /// Writes ψ, and ψ′ unless `slope` has no data. Adds to sums[row · kSums + sum].
  /// The rows given are those from `first` on, and do not cut a radial pair. A `weight` that is
  /// not null multiplies all of it, but for a radial pair's y².
  void apply(kernels::Rows<const float> y, const float* weight, Index length,
             kernels::Rows<float> psi, kernels::Rows<float> slope, Scratch& scratch, double* sums,
             Index first = 0) const;

 private:
  struct Row {
    kernels::RowScore score;
    bool radial;
    std::vector<std::uint8_t> piece_of_bin;
    std::vector<kernels::ScorePiece> pieces;
  };
  static void tabulate(const Score& score, Row& row);

  std::vector<Row> rows_;
};

}  // namespace unbraid
