#include "passes/sums/cube_moments.hpp"

#include "kernels/row_products.hpp"
#include "passes/sums/tile_projection.hpp"

namespace unbraid {
namespace {

// Params: the projection, and the rows a signal. Sums: the cross moments, then the sixth ones.
class CubeMomentPass final : public Pass {
 public:
  CubeMomentPass(const PassSpec& spec, Index rows)
      : rows_(rows), projection_(spec.params[0]), parts_(static_cast<Index>(spec.params[1](0))) {}

  [[nodiscard]] PassShape shape() const override {
    const Index n_sums = projection_.rows() * (rows_ + 1);
    return {.n_sums = n_sums, .flops = 4 * static_cast<double>(n_sums)};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto& row_products = kernels::active<kernels::RowProductKernels>();
    const auto y = projection_(tile, scratch);
    const auto cubes = scratch.take_rows<float>(y.count, tile.padded);
    auto* power = scratch.take<float>(tile.padded);
    for (Index r = 0; r < y.count; r += parts_) {
      const kernels::Rows<const float> signal{y.data + r * y.stride, y.stride, parts_};
      row_products.dot(signal, signal, tile.padded, power);
      row_products.scale(signal, power, tile.padded,
                         {cubes.data + r * cubes.stride, cubes.stride, parts_});
    }
    products.add_outer(read_only(cubes), tile.view(), tile.padded, sums, rows_);
    for (Index r = 0; r < y.count; ++r) {
      const kernels::Rows<const float> cube{cubes.data + r * cubes.stride, cubes.stride, 1};
      products.add_outer(cube, cube, tile.padded, sums + y.count * rows_ + r, 1);
    }
  }

 private:
  Index rows_;
  TileProjection projection_;
  Index parts_;
};

}  // namespace

std::unique_ptr<Pass> make_cube_moment_pass(const PassSpec& spec, Index rows) {
  return std::make_unique<CubeMomentPass>(spec, rows);
}

CubeMoments cube_moments(const Samples& samples, const Eigen::MatrixXd& projection) {
  const auto parts = Eigen::MatrixXd::Constant(1, 1, samples.is_complex() ? 2 : 1);
  const Eigen::VectorXd means =
      samples.run({"cube-moments", {projection, parts}}) / static_cast<double>(samples.size());
  return {Eigen::Map<const Eigen::MatrixXd>(means.data(), samples.rows(), projection.rows()),
          means.tail(projection.rows())};
}

}  // namespace unbraid
