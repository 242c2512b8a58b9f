#include "passes/sums/weighted_moments.hpp"

#include <algorithm>

#include "kernels/row_products.hpp"
#include "passes/sums/tile_projection.hpp"

namespace unbraid {
namespace {

// The result is symmetric, so each band of this many rows stops at the diagonal.
constexpr Index kBand = 12;

// Sums: a lower triangle a weight, row-major.
class WeightedMomentPass final : public Pass {
 public:
  static constexpr std::string_view kName = "weighted-moments";
  using Spec = std::vector<QuadraticWeight>;

  WeightedMomentPass(const Spec& weights, Index rows) : rows_(rows) {
    for (const auto& [left, right] : weights) {
      factors_.emplace_back(left);
      factors_.emplace_back(right);
    }
  }

  [[nodiscard]] PassShape shape() const override {
    const Index n_sums = std::ssize(factors_) / 2 * rows_ * rows_;
    return {.n_sums = n_sums, .flops = 2 * static_cast<double>(n_sums)};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto& row_products = kernels::active<kernels::RowProductKernels>();
    auto* weight = scratch.take<float>(tile.padded);
    const auto band = scratch.take_rows<float>(kBand, tile.padded);
    for (std::size_t k = 0; k < factors_.size(); k += 2, sums += rows_ * rows_) {
      row_products.dot(factors_[k](tile, scratch), factors_[k + 1](tile, scratch), tile.padded,
                       weight);
      if (tile.weight != nullptr) row_products.multiply(weight, tile.weight, tile.padded, weight);
      for (Index first = 0; first < rows_; first += kBand) {
        const Index count = std::min(kBand, rows_ - first);
        row_products.scale({tile.row(first), tile.stride, count}, weight, tile.padded, band);
        products.add_outer({band.data, band.stride, count}, {tile.data, tile.stride, first + count},
                           tile.padded, sums + first * rows_, rows_);
      }
    }
  }

 private:
  Index rows_;
  std::vector<TileProjection> factors_;
};

}  // namespace

extern const PassKind kWeightedMomentPass = kind_of<WeightedMomentPass>();

std::vector<Eigen::MatrixXd> weighted_moments(const Samples& samples,
                                              const std::vector<QuadraticWeight>& weights) {
  const Eigen::VectorXd means =
      samples.run<WeightedMomentPass>(weights) / static_cast<double>(samples.size());
  const Index rows = samples.rows();
  std::vector<Eigen::MatrixXd> matrices;
  for (Index start = 0; start < means.size(); start += rows * rows) {
    const Eigen::Map<const Eigen::MatrixXd> triangle(means.data() + start, rows, rows);
    matrices.emplace_back(triangle.selfadjointView<Eigen::Upper>());
  }
  return matrices;
}

}  // namespace unbraid
