#include "passes/sums/one_unit.hpp"

#include "kernels/products.hpp"
#include "passes/sums/tile_projection.hpp"

namespace unbraid {
namespace {

// Parameters: the score, then w. Sums: those of RowScores, then `cross`.
class OneUnitPass final : public Pass {
 public:
  OneUnitPass(const PassSpec& spec, Index rows)
      : rows_(rows),
        score_(std::span(spec.params).first(1)),
        output_(spec.params.back().transpose()) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = RowScores::kSums + rows_, .flops = static_cast<double>(16 * rows_ + 40)};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto psi = scratch.take_rows<float>(1, tile.padded);
    score_.apply(output_(tile, scratch), tile.length, psi, {}, scratch, sums);
    products.add_outer(tile.view(), read_only(psi), tile.padded, sums + RowScores::kSums, 1);
  }

 private:
  Index rows_;
  RowScores score_;
  TileProjection output_;
};

}  // namespace

std::unique_ptr<Pass> make_one_unit_pass(const PassSpec& spec, Index rows) {
  return std::make_unique<OneUnitPass>(spec, rows);
}

OneUnitMoments one_unit_moments(const Samples& samples, const Eigen::VectorXd& w,
                                const Score& score) {
  PassSpec spec{"one-unit", pack_scores({score})};
  spec.params.emplace_back(w);
  const Eigen::VectorXd means = samples.run(spec) / static_cast<double>(samples.size());
  return {means.tail(w.size()), means(RowScores::kLoss), means(RowScores::kSlope)};
}

}  // namespace unbraid
