#include "passes/sums/score.hpp"

#include "kernels/products.hpp"
#include "kernels/row_products.hpp"

namespace unbraid {
namespace {

// ψ is made for this many rows at a time, so that it never leaves the first cache.
constexpr Index kGroup = 4;

// Sums: those of RowScores, then `cross` and `curvature` by columns.
class ScorePass final : public Pass {
 public:
  static constexpr std::string_view kName = "score";
  struct Spec {
    std::vector<Score> scores;
    bool with_curvature = false;

    auto fields(this auto& self) { return std::tie(self.scores, self.with_curvature); }
  };

  ScorePass(const Spec& spec, Index rows)
      : rows_(rows), with_curvature_(spec.with_curvature), scores_(spec.scores) {}

  [[nodiscard]] PassShape shape() const override {
    const Index products = (with_curvature_ ? 2 : 1) * rows_ * rows_;
    return {.n_sums = RowScores::kSums * rows_ + products,
            .flops = static_cast<double>(2 * products + 40 * rows_)};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto psi = scratch.take_rows<float>(kGroup, tile.padded);
    kernels::Rows<float> slope = {};
    kernels::Rows<float> squares = {};
    if (with_curvature_) {
      slope = scratch.take_rows<float>(kGroup, tile.padded);
      squares = scratch.take_rows<float>(rows_, tile.padded);
      for (Index r = 0; r < rows_; ++r) {
        kernels::active<kernels::RowProductKernels>().multiply(
            tile.row(r), tile.row(r), tile.padded, squares.data + r * squares.stride);
      }
    }
    double* cross = sums + RowScores::kSums * rows_;
    for (Index first = 0; first < rows_; first += kGroup) {
      const Index count = std::min(kGroup, rows_ - first);
      scores_.apply({tile.row(first), tile.stride, count}, tile.weight, tile.length, psi, slope,
                    scratch, sums, first);
      products.add_outer(tile.view(), {psi.data, psi.stride, count}, tile.padded, cross + first,
                         rows_);
      if (!with_curvature_) continue;
      products.add_outer(read_only(squares), {slope.data, slope.stride, count}, tile.padded,
                         cross + rows_ * rows_ + first, rows_);
    }
  }

 private:
  Index rows_;
  bool with_curvature_;
  RowScores scores_;
};

}  // namespace

extern const PassKind kScorePass = kind_of<ScorePass>();

ScoreMoments score_moments(const Samples& samples, const std::vector<Score>& scores,
                           bool with_curvature) {
  const Index rows = samples.rows();
  Eigen::VectorXd means = samples.run<ScorePass>({scores, with_curvature});
  means /= static_cast<double>(samples.size());

  using View = Eigen::Map<const Eigen::MatrixXd>;
  const View by_row(means.data(), RowScores::kSums, rows);
  const double* cross = means.data() + by_row.size();
  const Index curved = with_curvature ? rows : 0;
  return {View(cross, rows, rows),       View(cross + rows * rows, curved, curved),
          by_row.row(RowScores::kLoss),  by_row.row(RowScores::kSlope),
          by_row.row(RowScores::kPower), by_row.row(RowScores::kScore),
          by_row.row(RowScores::kTwist)};
}

}  // namespace unbraid
