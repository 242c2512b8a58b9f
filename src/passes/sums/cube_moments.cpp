#include "passes/sums/cube_moments.hpp"

#include "kernels/row_products.hpp"
#include "passes/sums/tile_projection.hpp"
#include "passes/sums/weighing.hpp"

namespace unbraid {
namespace {

// Sums: the cross moments, then the sixth ones.
class CubeMomentPass final : public Pass {
 public:
  static constexpr std::string_view kName = "cube-moments";
  struct Spec {
    Eigen::MatrixXd projection;
    /// Rows a signal.
    Index parts = 1;

    auto fields(this auto& self) { return std::tie(self.projection, self.parts); }
  };

  CubeMomentPass(const Spec& spec, Index rows)
      : rows_(rows), projection_(spec.projection), parts_(spec.parts) {}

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
    const auto heavy = weighted(read_only(cubes), tile, scratch);
    products.add_outer(heavy, tile.view(), tile.padded, sums, rows_);
    for (Index r = 0; r < y.count; ++r) {
      const kernels::Rows<const float> cube{cubes.data + r * cubes.stride, cubes.stride, 1};
      products.add_outer(cube, {heavy.data + r * heavy.stride, 0, 1}, tile.padded,
                         sums + y.count * rows_ + r, 1);
    }
  }

 private:
  Index rows_;
  TileProjection projection_;
  Index parts_;
};

}  // namespace

extern const PassKind kCubeMomentPass = kind_of<CubeMomentPass>();

CubeMoments cube_moments(const Samples& samples, const Eigen::MatrixXd& projection) {
  const Eigen::VectorXd means =
      samples.run<CubeMomentPass>({projection, samples.is_complex() ? 2 : 1}) /
      static_cast<double>(samples.size());
  return {Eigen::Map<const Eigen::MatrixXd>(means.data(), samples.rows(), projection.rows()),
          means.tail(projection.rows())};
}

}  // namespace unbraid
