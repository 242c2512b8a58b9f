#include "passes/sums/row_scores.hpp"

#include <algorithm>
#include <ranges>

namespace unbraid {

RowScores::RowScores(std::span<const Score> scores) : rows_(scores.size()) {
  for (const auto& [score, row] : std::views::zip(scores, rows_)) {
    row.radial = score.grid.radial;
    row.score = {score.shape,
                 static_cast<float>(score.alpha),
                 static_cast<float>(score.gain),
                 static_cast<float>(score.linear),
                 {}};
    if (score.shape == ScoreShape::table) tabulate(score, row);
  }
}

// Piece 0 is the lower tail, and piece k + 1 starts at knot k.
void RowScores::tabulate(const Score& score, Row& row) {
  const BinGrid& grid = score.grid;
  const Index count = std::ssize(score.knots);
  const auto bin = [&](Index k) { return k < count ? score.knots[k] : kernels::kBins; };
  const Eigen::Map<const Eigen::VectorXd> values(score.values.data(), count);
  Eigen::VectorXd integral = Eigen::VectorXd::Zero(count);
  Eigen::VectorXd slopes = Eigen::VectorXd::Zero(count);
  for (Index k = 0; k + 1 < count; ++k) {
    const double width = grid.edge(bin(k + 1)) - grid.edge(bin(k));
    slopes(k) = (values(k + 1) - values(k)) / width;
    integral(k + 1) = integral(k) + width * (values(k) + values(k + 1)) / 2;
  }
  // G is near 0 where the samples are, so that its float sums lose little.
  Index origin = 0;
  values.cwiseAbs().minCoeff(&origin);

  row.piece_of_bin.assign(kernels::kBins, 0);
  row.pieces.resize(count + 1);
  for (Index k = 0; k < count; ++k) {
    row.pieces[k + 1] = {static_cast<float>(grid.edge(bin(k))), static_cast<float>(values(k)),
                         static_cast<float>(slopes(k)),
                         static_cast<float>(integral(k) - integral(origin))};
    std::fill(row.piece_of_bin.begin() + bin(k), row.piece_of_bin.begin() + bin(k + 1), k + 1);
  }
  row.pieces[0] = row.pieces[1];
  row.pieces[0].slope = 0;
  row.score.table = {static_cast<float>(grid.centre), static_cast<float>(grid.scale),
                     row.piece_of_bin.data(), row.pieces.data()};
}

void RowScores::apply(kernels::Rows<const float> y, const float* weight, Index length,
                      kernels::Rows<float> psi, kernels::Rows<float> slope, Scratch& scratch,
                      double* sums, Index first) const {
  const auto& kernel = kernels::active<kernels::ScoreKernels>();
  kernels::Rows<float> spare = {nullptr, 0, 0};
  for (Index r = 0; r < y.count; ++r) {
    const kernels::RowScore& score = rows_[first + r].score;
    const float* in = y.data + r * y.stride;
    float* out = psi.data + r * psi.stride;
    float* out_slope = slope.data != nullptr ? slope.data + r * slope.stride : nullptr;
    double* own = sums + (first + r) * kSums;
    if (!rows_[first + r].radial) {
      const kernels::RowSums found = kernel.apply(score, in, weight, length, out, out_slope);
      own[kLoss] += found.loss;
      own[kSlope] += found.slope;
      own[kPower] += found.power;
      own[kScore] += found.score;
      continue;
    }
    if (spare.data == nullptr) spare = scratch.take_rows<float>(3, length + kernels::kStrip);
    float* radius = spare.data + 2 * spare.stride;
    const kernels::Rows<float> slopes =
        out_slope != nullptr ? kernels::Rows<float>{out_slope, slope.stride, 2} : spare;
    kernel.modulus(in, in + y.stride, length, radius);
    own[kLoss] += kernel.apply(score, radius, weight, length, out, slopes.data).loss;
    double found[5] = {};
    kernel.spread_radial({in, y.stride, 2}, radius, length, {out, psi.stride, 2}, slopes, found);
    own[kPower] += found[0];
    own[kSums + kPower] += found[1];
    own[kSlope] += found[2];
    own[kSums + kSlope] += found[3];
    own[kTwist] += found[4];
    ++r;
  }
}

}  // namespace unbraid
