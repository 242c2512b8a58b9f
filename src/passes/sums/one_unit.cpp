#include "passes/sums/one_unit.hpp"

#include "kernels/products.hpp"
#include "passes/sums/tile_projection.hpp"

namespace unbraid {
namespace {

// Sums: those of RowScores, then `cross`.
class OneUnitPass final : public Pass {
 public:
  static constexpr std::string_view kName = "one-unit";
  struct Spec {
    Score score;
    Eigen::VectorXd w;

    auto fields(this auto& self) { return std::tie(self.score, self.w); }
  };

  OneUnitPass(const Spec& spec, Index rows)
      : rows_(rows), score_({&spec.score, 1}), output_(spec.w.transpose()) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = RowScores::kSums + rows_, .flops = static_cast<double>(16 * rows_ + 40)};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto psi = scratch.take_rows<float>(1, tile.padded);
    score_.apply(output_(tile, scratch), tile.weight, tile.length, psi, {}, scratch, sums);
    products.add_outer(tile.view(), read_only(psi), tile.padded, sums + RowScores::kSums, 1);
  }

 private:
  Index rows_;
  RowScores score_;
  TileProjection output_;
};

}  // namespace

extern const PassKind kOneUnitPass = kind_of<OneUnitPass>();

OneUnitMoments one_unit_moments(const Samples& samples, const Eigen::VectorXd& w,
                                const Score& score) {
  const Eigen::VectorXd means =
      samples.run<OneUnitPass>({score, w}) / static_cast<double>(samples.size());
  return {means.tail(w.size()), means(RowScores::kLoss), means(RowScores::kSlope)};
}

}  // namespace unbraid
