#include "passes/sums/histogram.hpp"

namespace unbraid {
namespace {

using kernels::kBins;

class HistogramPass final : public Pass {
 public:
  static constexpr std::string_view kName = "histogram";
  using Spec = std::vector<HistogramRequest>;

  HistogramPass(Spec requests, Index /*rows*/) : requests_(std::move(requests)) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = std::ssize(requests_) * kBins,
            .flops = 100.0 * static_cast<double>(std::ssize(requests_))};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& kernel = kernels::active<kernels::ScoreKernels>();
    auto* radius = scratch.take<float>(tile.padded);
    for (const auto& [row, grid] : requests_) {
      const float* y = tile.row(row);
      if (grid.radial) {
        kernel.modulus(y, y + tile.stride, tile.length, radius);
        y = radius;
      }
      kernel.count_bins(static_cast<float>(grid.centre), static_cast<float>(grid.scale), y,
                        tile.weight, tile.length, sums);
      sums += kBins;
    }
  }

 private:
  Spec requests_;
};

}  // namespace

extern const PassKind kHistogramPass = kind_of<HistogramPass>();

Eigen::MatrixXd histograms(const Samples& samples, const std::vector<HistogramRequest>& requests) {
  return samples.run<HistogramPass>(requests).reshaped(kBins, std::ssize(requests));
}

}  // namespace unbraid
