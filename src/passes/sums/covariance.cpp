#include "passes/sums/covariance.hpp"

#include "kernels/products.hpp"

namespace unbraid {
namespace {

// Sums: the lower triangle of y yᵀ, row-major, then y.
class CovariancePass final : public Pass {
 public:
  CovariancePass(Index rows, bool in_double) : rows_(rows), in_double_(in_double) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = rows_ * (rows_ + 1),
            .flops = static_cast<double>(rows_ * rows_),
            .in_double = in_double_};
  }
  void add(const Tile<float>& tile, Scratch& /*scratch*/, double* sums) const override {
    add_tile(tile, sums);
  }
  void add(const Tile<double>& tile, Scratch& /*scratch*/, double* sums) const override {
    add_tile(tile, sums);
  }

 private:
  template <class Real>
  void add_tile(const Tile<Real>& tile, double* sums) const {
    const auto& products = kernels::active<kernels::ProductKernels<Real>>();
    products.add_gram(tile.view(), tile.padded, sums, rows_);
    products.add_row_sums(tile.view(), tile.padded, sums + rows_ * rows_);
  }

  Index rows_;
  bool in_double_;
};

}  // namespace

std::unique_ptr<Pass> make_covariance_pass(const PassSpec& spec, Index rows) {
  return std::make_unique<CovariancePass>(rows, spec.params[0](0) != 0);
}

Moments moments(const Samples& samples, Precision precision) {
  const Index rows = samples.rows();
  const double in_double = precision == Precision::float64 ? 1 : 0;
  Eigen::VectorXd sums = samples.run({"covariance", {Eigen::MatrixXd::Constant(1, 1, in_double)}});
  sums /= static_cast<double>(samples.size());
  // Read by columns, the row-major lower triangle is the upper one.
  const Eigen::Map<const Eigen::MatrixXd> triangle(sums.data(), rows, rows);
  return {sums.tail(rows), triangle.selfadjointView<Eigen::Upper>()};
}

}  // namespace unbraid
