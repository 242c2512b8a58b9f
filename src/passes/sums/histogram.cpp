#include "passes/sums/histogram.hpp"

namespace unbraid {
namespace {

using kernels::kBins;

// A column of the parameter is row, centre, scale, radial.
class HistogramPass final : public Pass {
 public:
  explicit HistogramPass(Eigen::MatrixXd requests) : requests_(std::move(requests)) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = requests_.cols() * kBins,
            .flops = 100.0 * static_cast<double>(requests_.cols())};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& kernel = kernels::active<kernels::ScoreKernels>();
    auto* radius = scratch.take<float>(tile.padded);
    for (const auto& request : requests_.colwise()) {
      const float* y = tile.row(static_cast<Index>(request(0)));
      if (request(3) != 0) {
        kernel.modulus(y, y + tile.stride, tile.length, radius);
        y = radius;
      }
      kernel.count_bins(static_cast<float>(request(1)), static_cast<float>(request(2)), y,
                        tile.length, sums);
      sums += kBins;
    }
  }

 private:
  Eigen::MatrixXd requests_;
};

}  // namespace

std::unique_ptr<Pass> make_histogram_pass(const PassSpec& spec, Index /*rows*/) {
  return std::make_unique<HistogramPass>(spec.params[0]);
}

Eigen::MatrixXd histograms(const Samples& samples, const std::vector<HistogramRequest>& requests) {
  const auto count = static_cast<Index>(requests.size());
  Eigen::MatrixXd packed(4, count);
  for (Index k = 0; k < count; ++k) {
    const auto& [row, grid] = requests[k];
    packed.col(k) << static_cast<double>(row), grid.centre, grid.scale, grid.radial ? 1 : 0;
  }
  const Eigen::VectorXd counts = samples.run({"histogram", {packed}});
  return Eigen::Map<const Eigen::MatrixXd>(counts.data(), kBins, count);
}

}  // namespace unbraid
