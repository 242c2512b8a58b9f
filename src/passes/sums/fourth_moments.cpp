// Each E[y_i y_j y_k y_l] with i ≤ j ≤ k ≤ l is summed once. For one j they are a matrix product:
// the rows y_i y_j (i ≤ j) against the rows y_k y_l (j ≤ k ≤ l). That is a third of the work of the
// Gram matrix of all pairs.
#include "passes/sums/fourth_moments.hpp"

#include "kernels/products.hpp"
#include "kernels/row_products.hpp"
#include "passes/sums/weighing.hpp"

namespace unbraid {
namespace {

// Long enough to repay folding each sum into double.
constexpr Index kTileLength = 512;

// Where the matrix of each j starts among the sums, and last where they end.
std::vector<Index> block_starts(Index rows) {
  std::vector<Index> starts{0};
  for (Index j = 0; j < rows; ++j) {
    starts.push_back(starts.back() + (j + 1) * FourthMoments::pairs(rows - j));
  }
  return starts;
}

// Sums: those matrices, row-major, then the lower triangle of y yᵀ.
class FourthMomentPass final : public Pass {
 public:
  static constexpr std::string_view kName = "fourth-moments";
  struct Spec {};

  FourthMomentPass(Spec /*spec*/, Index rows) : rows_(rows), starts_(block_starts(rows)) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = starts_.back() + rows_ * rows_,
            .flops = 2 * static_cast<double>(starts_.back()),
            .tile_length = kTileLength};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto& row_products = kernels::active<kernels::RowProductKernels>();
    const Index n_pairs = FourthMoments::pairs(rows_);
    const auto left = scratch.take_rows<float>(rows_, tile.padded);
    const auto pairs = scratch.take_rows<float>(n_pairs, tile.padded);
    const auto heavy = weighted(tile.view(), tile, scratch);
    for (Index j = rows_ - 1; j >= 0; --j) {
      const Index count = FourthMoments::pairs(rows_ - j);
      const kernels::Rows<float> right{pairs.data + (n_pairs - count) * pairs.stride, pairs.stride,
                                       count};
      row_products.scale({tile.row(j), tile.stride, rows_ - j}, tile.row(j), tile.padded, right);
      row_products.scale({heavy.data, heavy.stride, j + 1}, tile.row(j), tile.padded, left);
      products.add_outer({left.data, left.stride, j + 1}, read_only(right), tile.padded,
                         sums + starts_[j], count);
    }
    add_weighted_gram(tile.view(), heavy, tile.padded, sums + starts_.back());
  }

 private:
  Index rows_;
  std::vector<Index> starts_;
};

}  // namespace

extern const PassKind kFourthMomentPass = kind_of<FourthMomentPass>();

FourthMoments::FourthMoments(const Samples& samples)
    : start_(block_starts(samples.rows())), sums_(samples.run<FourthMomentPass>({})) {
  sums_ /= static_cast<double>(samples.size());
  const Index rows = samples.rows();
  second_ = Eigen::Map<const Eigen::MatrixXd>(sums_.data() + start_.back(), rows, rows)
                .selfadjointView<Eigen::Upper>();
}

double FourthMoments::count(Index rows) {
  const auto n = static_cast<double>(rows);
  return n * (n + 1) * (n + 2) * (n + 3) / 24;
}

}  // namespace unbraid
