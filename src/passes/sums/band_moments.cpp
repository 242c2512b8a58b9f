// A short-time Fourier transform with sine windows that overlap by half. Their squares add up to 1,
// so every sample weighs the same and the whole spectrum gives exactly the covariance. The frames
// lie on a grid fixed to the recording, and each belongs to the tile in which it ends: the result
// does not depend on where chunks are cut.
#include "passes/sums/band_moments.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/products.hpp"
#include "numeric/fourier.hpp"
#include "passes/blocks.hpp"
#include "passes/sums/weighing.hpp"

namespace unbraid {
namespace {

using kernels::kStrip;

// Sums: a lower triangle.
class BandMomentPass final : public Pass {
 public:
  static constexpr std::string_view kName = "band-moments";
  struct Spec {
    double low = 0, high = 0;
    Index frame = 0, n_samples = 0;
    bool is_complex = false;
  };

  BandMomentPass(const Spec& spec, Index rows)
      : rows_(rows),
        frame_(spec.frame),
        n_samples_(spec.n_samples),
        is_complex_(spec.is_complex),
        fourier_(frame_) {
    const auto length = static_cast<double>(frame_);
    const Eigen::ArrayXd centres = Eigen::ArrayXd::LinSpaced(frame_, 0.5, length - 0.5);
    window_ = ((std::numbers::pi / length * centres).sin() / std::sqrt(length)).cast<float>();
    // A bin counts with the share of it that the band covers; for real signals twice, once for its
    // mirror image.
    const double low = spec.low * length;
    const double high = spec.high * length;
    for (auto bin = std::lround(low); bin <= std::lround(high); ++bin) {
      const auto centre = static_cast<double>(bin);
      const double share = std::min(high, centre + 0.5) - std::max(low, centre - 0.5);
      bins_.push_back(
          {(bin + frame_) % frame_, static_cast<float>(std::sqrt((is_complex_ ? 1 : 2) * share))});
    }
  }

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = rows_ * rows_,
            .flops = 500 * static_cast<double>(rows_),
            .history = frame_,
            .tile_length = 2 * frame_};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const Index n_columns = (is_complex_ ? 1 : 2) * std::ssize(bins_);
    const Index padded = round_up(n_columns, kernels::kStrip);
    const auto band = scratch.take_rows<float>(rows_ + 1, padded);
    std::fill_n(band.data, band.count * band.stride, 0.0F);
    auto* points = scratch.take<float>(frame_ * FourierBatch::kWidth);

    const Index hop = frame_ / 2;
    const Index tile_end = tile.first + tile.length;
    const Index last_end =
        tile_end == n_samples_ || tile.is_before_break ? tile_end + frame_ - 1 : tile_end;
    for (Index end = (tile.first / hop + 1) * hop; end <= last_end; end += hop) {
      const Index start = end - frame_ - tile.first;
      for (Index r = 0; r < rows_; r += FourierBatch::kWidth) {
        const Index count = std::min(FourierBatch::kWidth, rows_ - r);
        transform(tile, r, count, start, points);
        keep_band(points, std::sqrt(frame_weight(tile, start, frame_)),
                  {band.data + r * band.stride, band.stride, count});
      }
      kernels::active<kernels::ProductKernels<float>>().add_gram({band.data, band.stride, rows_},
                                                                 padded, sums, rows_);
    }
  }

 private:
  struct Bin {
    Index index;
    float weight;
  };

  // Transforms a frame of `count` rows from `first` on, each pair as one complex signal.
  void transform(const Tile<float>& tile, Index first, Index count, Index start,
                 float* points) const {
    std::fill_n(points, frame_ * FourierBatch::kWidth, 0.0F);
    const Index length = std::min(frame_, tile.length - start);
    for (Index r = 0; r < count; ++r) {
      const float* row = tile.row(first + r) + start;
      float* lane = points + r % 2 * kStrip + r / 2;
      for (Index t = 0; t < length; ++t) lane[t * FourierBatch::kWidth] = window_(t) * row[t];
    }
    fourier_.transform(points);
  }

  // `band` has a spare row, for an odd count.
  void keep_band(const float* points, float gain, kernels::Rows<float> band) const {
    Index column = 0;
    const auto put = [&](const auto& even_rows, const auto& odd_rows) {
      for (Index r = 0; r < band.count; r += 2) {
        band.data[r * band.stride + column] = gain * even_rows(r / 2);
        band.data[(r + 1) * band.stride + column] = gain * odd_rows(r / 2);
      }
      ++column;
    };
    for (const auto [index, weight] : bins_) {
      if (is_complex_) {
        const FourierBatch::Bin bin = fourier_.bin(points, index);
        put(weight * bin.re, weight * bin.im);
      } else {
        const auto [even, odd] = fourier_.real_bins(points, index);
        put(weight * even.re, weight * odd.re);
        put(weight * even.im, weight * odd.im);
      }
    }
  }

  Index rows_;
  Index frame_;
  Index n_samples_;
  bool is_complex_;
  FourierBatch fourier_;
  Eigen::ArrayXf window_;
  std::vector<Bin> bins_;
};

}  // namespace

extern const PassKind kBandMomentPass = kind_of<BandMomentPass>();

Eigen::MatrixXd band_moments(const Samples& samples, double low, double high, Index frame) {
  const auto length = static_cast<double>(samples.size());
  const Eigen::MatrixXd triangle =
      samples.run<BandMomentPass>({low, high, frame, samples.size(), samples.is_complex()})
          .reshaped(samples.rows(), samples.rows()) /
      length;
  return triangle.selfadjointView<Eigen::Upper>();
}

}  // namespace unbraid
