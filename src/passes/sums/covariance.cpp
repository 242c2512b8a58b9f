#include "passes/sums/covariance.hpp"

#include "kernels/products.hpp"
#include "passes/sums/weighing.hpp"

namespace unbraid {
namespace {

// Sums: the lower triangle of y yᵀ, row-major, then y.
class CovariancePass final : public Pass {
 public:
  static constexpr std::string_view kName = "covariance";
  using Spec = Precision;

  CovariancePass(Spec precision, Index rows)
      : rows_(rows), in_double_(precision == Precision::float64) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = rows_ * (rows_ + 1),
            .flops = static_cast<double>(rows_ * rows_),
            .in_double = in_double_};
  }
  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    add_tile(tile, scratch, sums);
  }
  void add(const Tile<double>& tile, Scratch& scratch, double* sums) const override {
    add_tile(tile, scratch, sums);
  }

 private:
  template <class Real>
  void add_tile(const Tile<Real>& tile, Scratch& scratch, double* sums) const {
    const auto& products = kernels::active<kernels::ProductKernels<Real>>();
    const auto heavy = weighted(tile.view(), tile, scratch);
    add_weighted_gram(tile.view(), heavy, tile.padded, sums);
    products.add_row_sums(heavy, tile.padded, sums + rows_ * rows_);
  }

  Index rows_;
  bool in_double_;
};

}  // namespace

extern const PassKind kCovariancePass = kind_of<CovariancePass>();

Moments moments(const Samples& samples, Precision precision) {
  const Index rows = samples.rows();
  Eigen::VectorXd sums = samples.run<CovariancePass>(precision);
  sums /= static_cast<double>(samples.size());
  // Read by columns, the row-major lower triangle is the upper one.
  const Eigen::Map<const Eigen::MatrixXd> triangle(sums.data(), rows, rows);
  return {sums.tail(rows), triangle.selfadjointView<Eigen::Upper>()};
}

}  // namespace unbraid
