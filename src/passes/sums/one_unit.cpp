#include "passes/sums/one_unit.hpp"

#include "kernels/products.hpp"

namespace unbraid {
namespace {

// Parameters: the score, then w. Sums: those of RowScores, then `cross`.
class OneUnitPass final : public Pass {
 public:
  explicit OneUnitPass(const PassSpec& spec)
      : score_(std::span(spec.params).first(1)), w_(spec.params.back().cast<float>()) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = RowScores::kSums + w_.size(),
            .flops = static_cast<double>(16 * w_.size() + 40)};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto y = scratch.take_rows<float>(1, tile.padded);
    const auto psi = scratch.take_rows<float>(1, tile.padded);
    products.project(w_.data(), {tile.data, kernels::kStrip, tile.stride, tile.rows}, tile.padded,
                     y);
    score_.apply(read_only(y), tile.length, psi, {}, scratch, sums);
    products.add_outer(tile.view(), read_only(psi), tile.padded, sums + RowScores::kSums, 1);
  }

 private:
  RowScores score_;
  Eigen::VectorXf w_;
};

}  // namespace

std::unique_ptr<Pass> make_one_unit_pass(const PassSpec& spec, Index /*rows*/) {
  return std::make_unique<OneUnitPass>(spec);
}

OneUnitMoments one_unit_moments(const Samples& samples, const Eigen::VectorXd& w,
                                const Score& score) {
  PassSpec spec{"one-unit", pack_scores({score})};
  spec.params.emplace_back(w);
  const Eigen::VectorXd means = samples.run(spec) / static_cast<double>(samples.size());
  return {means.tail(w.size()), means(RowScores::kLoss), means(RowScores::kSlope)};
}

}  // namespace unbraid
