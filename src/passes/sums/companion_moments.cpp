#include "passes/sums/companion_moments.hpp"

#include "kernels/products.hpp"
#include "passes/sums/weighing.hpp"

namespace unbraid {
namespace {

// Sums: r yᵀ, row-major.
class CompanionMomentPass final : public Pass {
 public:
  static constexpr std::string_view kName = "companion-moments";
  struct Spec {
    Eigen::VectorXd centre, scale;

    auto fields(this auto& self) { return std::tie(self.centre, self.scale); }
  };

  CompanionMomentPass(const Spec& spec, Index rows)
      : centre_(spec.centre), scale_(spec.scale), rows_(rows - centre_.size()) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = centre_.size() * rows_,
            .flops = 8 * static_cast<double>(rows_),
            .in_double = true};
  }

  void add(const Tile<double>& tile, Scratch& scratch, double* sums) const override {
    for (Index r = 0; r < centre_.size(); ++r) {
      Eigen::Map<Eigen::ArrayXd> row(tile.row(rows_ + r), tile.length);
      row = scale_(r) * (row - centre_(r));
    }
    kernels::active<kernels::ProductKernels<double>>().add_outer(
        weighted<double>({tile.row(rows_), tile.stride, centre_.size()}, tile, scratch),
        {tile.data, tile.stride, rows_}, tile.padded, sums, rows_);
  }

 private:
  Eigen::VectorXd centre_;
  Eigen::VectorXd scale_;
  Index rows_;
};

}  // namespace

extern const PassKind kCompanionMomentPass = kind_of<CompanionMomentPass>();

Eigen::MatrixXd companion_moments(const Samples& samples, const SampleBlock& companion,
                                  const Eigen::VectorXd& centre, const Eigen::VectorXd& scale) {
  const Eigen::VectorXd sums = samples.run<CompanionMomentPass>({centre, scale}, companion);
  return sums.reshaped(samples.rows(), centre.size()) / static_cast<double>(samples.size());
}

}  // namespace unbraid
