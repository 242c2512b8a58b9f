#include "passes/sums/score_covariance.hpp"

#include "kernels/products.hpp"
#include "passes/sums/weighing.hpp"

namespace unbraid {
namespace {

// Sums: those of RowScores, the lower triangle of ψ ψᵀ, row-major, and ψ.
class ScoreCovariancePass final : public Pass {
 public:
  static constexpr std::string_view kName = "score-covariance";
  using Spec = std::vector<Score>;

  ScoreCovariancePass(const Spec& scores, Index rows) : rows_(rows), scores_(scores) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = rows_ * (RowScores::kSums + rows_ + 1),
            .flops = static_cast<double>(rows_ * (rows_ + 40))};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto heavy = scratch.take_rows<float>(rows_, tile.padded);
    scores_.apply(tile.view(), tile.weight, tile.length, heavy, {}, scratch, sums);
    // Only one factor of the product may carry the weights.
    kernels::Rows<float> psi = heavy;
    if (tile.weight != nullptr) {
      psi = scratch.take_rows<float>(rows_, tile.padded);
      std::vector<double> unused(RowScores::kSums * rows_);
      scores_.apply(tile.view(), nullptr, tile.length, psi, {}, scratch, unused.data());
    }
    double* products = sums + RowScores::kSums * rows_;
    add_weighted_gram(read_only(psi), read_only(heavy), tile.padded, products);
    kernels::active<kernels::ProductKernels<float>>().add_row_sums(read_only(heavy), tile.padded,
                                                                   products + rows_ * rows_);
  }

 private:
  Index rows_;
  RowScores scores_;
};

}  // namespace

extern const PassKind kScoreCovariancePass = kind_of<ScoreCovariancePass>();

ScoreCovariance score_covariance(const Samples& samples, const std::vector<Score>& scores) {
  const Index rows = samples.rows();
  Eigen::VectorXd means = samples.run<ScoreCovariancePass>(scores);
  means /= static_cast<double>(samples.size());

  using View = Eigen::Map<const Eigen::MatrixXd>;
  const View by_row(means.data(), RowScores::kSums, rows);
  // Read by columns, the row-major lower triangle is the upper one.
  const Eigen::MatrixXd products =
      View(means.data() + by_row.size(), rows, rows).selfadjointView<Eigen::Upper>();
  Eigen::MatrixXd slope = by_row.row(RowScores::kSlope).asDiagonal();
  slope.diagonal(1) = slope.diagonal(-1) = by_row.row(RowScores::kTwist).head(rows - 1);
  return {products - means.tail(rows) * means.tail(rows).transpose(), slope};
}

}  // namespace unbraid
