// A short-time Fourier transform with sine windows that overlap by half. Their squares add up to 1,
// so every sample weighs the same and the whole spectrum gives exactly the covariance. The frames
// lie on a grid fixed to the recording, and each belongs to the tile in which it ends: the result
// does not depend on where chunks are cut.
#include "passes/sums/band_moments.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "kernels/products.hpp"
#include "passes/blocks.hpp"

namespace unbraid {
namespace {

using Coefficient = std::complex<float>;

// Params: low, high, frame, the number of samples, whether complex. Sums: a lower triangle.
class BandMomentPass final : public Pass {
 public:
  BandMomentPass(const Eigen::MatrixXd& params, Index rows)
      : rows_(rows),
        frame_(static_cast<Index>(params(2))),
        n_samples_(static_cast<Index>(params(3))),
        is_complex_(params(4) != 0) {
    const double length = params(2);
    const Eigen::ArrayXd centres = Eigen::ArrayXd::LinSpaced(frame_, 0.5, length - 0.5);
    window_ = ((std::numbers::pi / length * centres).sin() / std::sqrt(length)).cast<float>();
    // A bin counts with the share of it that the band covers; for real signals twice, once for its
    // mirror image.
    const double low = params(0) * length;
    const double high = params(1) * length;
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
    auto* spectrum = scratch.take<Coefficient>(2 * frame_);

    const Index hop = frame_ / 2;
    const Index tile_end = tile.first + tile.length;
    const Index last_end = tile_end == n_samples_ ? tile_end + frame_ - 1 : tile_end;
    for (Index end = (tile.first / hop + 1) * hop; end <= last_end; end += hop) {
      const Index start = end - frame_ - tile.first;
      for (Index r = 0; r < rows_; r += 2) {
        transform_pair(tile, r, start, spectrum);
        keep_band(spectrum, band.data + r * band.stride, band.data + (r + 1) * band.stride);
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

  // Transforms a frame of rows r and r + 1 as one complex signal. `spectrum` has room for two.
  void transform_pair(const Tile<float>& tile, Index r, Index start, Coefficient* spectrum) const {
    thread_local Eigen::FFT<float> fft;  // It keeps its tables from tile to tile.
    Coefficient* signal = spectrum + frame_;
    const Index count = std::min(frame_, tile.length - start);
    const float* real = tile.row(r) + start;
    const float* imaginary = tile.row(std::min(r + 1, rows_ - 1)) + start;
    for (Index t = 0; t < count; ++t) signal[t] = {window_(t) * real[t], window_(t) * imaginary[t]};
    std::fill(signal + count, signal + frame_, Coefficient{});
    fft.fwd(spectrum, signal, frame_);
  }

  void keep_band(const Coefficient* spectrum, float* first, float* second) const {
    for (const auto [index, weight] : bins_) {
      const Coefficient here = weight * spectrum[index];
      if (is_complex_) {
        *first++ = here.real();
        *second++ = here.imag();
        continue;
      }
      // The two real signals' transforms are the symmetric and the antisymmetric part.
      const Coefficient mirror = weight * spectrum[(frame_ - index) % frame_];
      *first++ = (here.real() + mirror.real()) / 2;
      *first++ = (here.imag() - mirror.imag()) / 2;
      *second++ = (here.imag() + mirror.imag()) / 2;
      *second++ = (mirror.real() - here.real()) / 2;
    }
  }

  Index rows_;
  Index frame_;
  Index n_samples_;
  bool is_complex_;
  Eigen::ArrayXf window_;
  std::vector<Bin> bins_;
};

}  // namespace

std::unique_ptr<Pass> make_band_moment_pass(const PassSpec& spec, Index rows) {
  return std::make_unique<BandMomentPass>(spec.params[0], rows);
}

Eigen::MatrixXd band_moments(const Samples& samples, double low, double high, Index frame) {
  const auto length = static_cast<double>(samples.size());
  const Eigen::MatrixXd params{
      {low, high, static_cast<double>(frame), length, samples.is_complex() ? 1.0 : 0.0}};
  const Eigen::MatrixXd triangle =
      samples.run({"band-moments", {params}}).reshaped(samples.rows(), samples.rows()) / length;
  return triangle.selfadjointView<Eigen::Upper>();
}

}  // namespace unbraid
