#include "passes/sums/companion_moments.hpp"

#include "kernels/products.hpp"

namespace unbraid {
namespace {

// Params: the companion's centre and scale. Sums: r yᵀ, row-major.
class CompanionMomentPass final : public Pass {
 public:
  CompanionMomentPass(const PassSpec& spec, Index rows)
      : centre_(spec.params[0]), scale_(spec.params[1]), rows_(rows - centre_.size()) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = centre_.size() * rows_,
            .flops = 8 * static_cast<double>(rows_),
            .in_double = true};
  }

  void add(const Tile<double>& tile, Scratch& /*scratch*/, double* sums) const override {
    for (Index r = 0; r < centre_.size(); ++r) {
      Eigen::Map<Eigen::ArrayXd> row(tile.row(rows_ + r), tile.length);
      row = scale_(r) * (row - centre_(r));
    }
    kernels::active<kernels::ProductKernels<double>>().add_outer(
        {tile.row(rows_), tile.stride, centre_.size()}, {tile.data, tile.stride, rows_},
        tile.padded, sums, rows_);
  }

 private:
  Eigen::VectorXd centre_;
  Eigen::VectorXd scale_;
  Index rows_;
};

}  // namespace

std::unique_ptr<Pass> make_companion_moment_pass(const PassSpec& spec, Index rows) {
  return std::make_unique<CompanionMomentPass>(spec, rows);
}

Eigen::MatrixXd companion_moments(const Samples& samples, const SampleBlock& companion,
                                  const Eigen::VectorXd& centre, const Eigen::VectorXd& scale) {
  const Eigen::VectorXd sums = samples.run({"companion-moments", {centre, scale}, companion});
  return sums.reshaped(samples.rows(), centre.size()) / static_cast<double>(samples.size());
}

}  // namespace unbraid
