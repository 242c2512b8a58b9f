#include "passes/sums/frames.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "kernels/frames.hpp"
#include "kernels/row_products.hpp"
#include "passes/abridged.hpp"
#include "passes/sums/weighing.hpp"
#include "passes/tile_walk.hpp"

namespace unbraid {
namespace {

using kernels::Rows;

// ψ is made for this many rows at a time, so that it never leaves the first cache.
constexpr Index kGroup = 4;

/// A tile's coefficients, frame after frame.
struct TileFrames {
  Rows<const float> values;
  Index count;
  const float* weights;
  /// Of the first frame's last sample, plus one.
  Index first_end;
};

class LappedTransform {
 public:
  explicit LappedTransform(Index hop) : hop_(hop), window_(2 * hop), basis_(hop, hop) {
    const auto size = static_cast<double>(hop);
    // cos(π (2t + 1)(2f + 1) / 4 hop) takes few values.
    Eigen::VectorXf cosines(8 * hop);
    for (Index k = 0; k < cosines.size(); ++k) {
      cosines(k) =
          static_cast<float>(std::cos(std::numbers::pi / 4 * static_cast<double>(k) / size));
    }
    const auto scale = static_cast<float>(std::sqrt(2 / size));
    for (Index t = 0; t < 2 * hop; ++t) window_(t) = scale * cosines(std::abs(2 * (hop - t) - 1));
    for (Index f = 0; f < hop; ++f) {
      for (Index t = 0; t < hop; ++t) basis_(f, t) = cosines((2 * t + 1) * (2 * f + 1) % (8 * hop));
    }
  }

  [[nodiscard]] PassShape shape(Index rows) const {
    return {.flops = static_cast<double>(rows * (2 * hop_ + 20)),
            .history = 2 * hop_,
            .tile_length = std::max<Index>(8 * hop_, 512)};
  }

  /// A frame belongs to the tile in which it ends.
  [[nodiscard]] TileFrames operator()(const Tile<float>& tile, Scratch& scratch) const {
    const Index first_end =
        round_up(tile.first + std::max<Index>(2 * hop_ - tile.elapsed, 1), hop_);
    const Index count = std::max<Index>(tile.first + tile.length + hop_ - first_end, 0) / hop_;
    const Index start = first_end - 2 * hop_ - tile.first;
    const Rows<float> out = scratch.take_rows<float>(tile.rows, count * hop_ + 1);
    auto* folded = scratch.take<float>(count * hop_ + 1);
    auto* weights = scratch.take<float>(count + 1);
    for (Index k = 0; k < count; ++k) weights[k] = frame_weight(tile, start + k * hop_, 2 * hop_);
    for (Index r = 0; count > 0 && r < tile.rows; ++r) {
      for (Index k = 0; k < count; ++k) {
        kernels::active<kernels::FrameKernels>().fold(
            window_.data(), tile.row(r) + start + k * hop_, hop_, folded + k * hop_);
      }
      kernels::active<kernels::ProductKernels<float>>().project(
          folded, {basis_.data(), kernels::kStrip, hop_, hop_}, hop_,
          {out.data + r * out.stride, hop_, count});
    }
    return {read_only(out), count, weights, first_end};
  }

 private:
  Index hop_;
  Eigen::VectorXf window_;
  /// Symmetric.
  Eigen::MatrixXf basis_;
};

// Sums: the frames' weight; for each model its FrameSums and its bins; then `cross`
// and `curvature` by columns.
class FramePass final : public Pass {
 public:
  static constexpr std::string_view kName = "frames";
  struct Spec {
    std::vector<FrameModel> models;
    Index hop = 0;
    bool is_transformed = false;
    Derivatives derivatives = Derivatives::none;

    auto fields(this auto& self) {
      return std::tie(self.models, self.hop, self.is_transformed, self.derivatives);
    }
  };

  FramePass(const Spec& spec, Index rows)
      : rows_(rows),
        n_(std::ssize(spec.models)),
        hop_(spec.hop),
        derivatives_(spec.derivatives),
        precisions_(hop_, n_),
        floors_(n_) {
    if (!spec.is_transformed) transform_.emplace(hop_);
    for (Index i = 0; i < n_; ++i) {
      precisions_.col(i) = spec.models[i].spectrum.cwiseInverse().cast<float>();
      floors_(i) = static_cast<float>(spec.models[i].floor);
    }
  }

  [[nodiscard]] PassShape shape() const override {
    PassShape shape = transform_
                          ? transform_->shape(rows_)
                          : PassShape{.tile_length = round_up(rows_ <= 48 ? 512 : 256, hop_)};
    const Index products = std::to_underlying(derivatives_) * n_ * rows_;
    shape.n_sums = 1 + (2 + hop_) * n_ + products;
    shape.flops += static_cast<double>(2 * products + 40 * n_);
    return shape;
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const TileFrames frames = transform_ ? (*transform_)(tile, scratch) : as_held(tile, scratch);
    if (frames.count == 0) return;
    const Index length = frames.count * hop_;
    const Rows<const float> y = frames.values;
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto psi = scratch.take_rows<float>(kGroup, length);
    Rows<float> slope = {};
    Rows<float> squares = {};
    if (derivatives_ == Derivatives::second) {
      slope = scratch.take_rows<float>(kGroup, length);
      squares = scratch.take_rows<float>(rows_, length);
      for (Index r = 0; r < rows_; ++r) {
        kernels::active<kernels::RowProductKernels>().multiply(y.data + r * y.stride,
                                                               y.data + r * y.stride, length,
                                                               squares.data + r * squares.stride);
      }
    }
    Eigen::Map<Eigen::VectorXf> by_bin(scratch.take<float>(hop_), hop_);
    *sums++ += Eigen::VectorXf::Map(frames.weights, frames.count).sum();
    double* cross = sums + (2 + hop_) * n_;
    for (Index first = 0; first < n_; first += kGroup) {
      const Index count = std::min(kGroup, n_ - first);
      for (Index k = 0, i = first; k < count; ++k, ++i, sums += 2 + hop_) {
        by_bin.setZero();
        const auto [loss, log_power] = kernels::active<kernels::FrameKernels>().apply(
            {&precisions_(0, i), hop_, floors_(i)}, y.data + i * y.stride, frames.weights,
            frames.count, psi.data + k * psi.stride, slope.data + k * slope.stride, by_bin.data());
        sums[0] += loss;
        sums[1] += log_power;
        Eigen::VectorXd::Map(sums + 2, hop_) += by_bin.cast<double>();
      }
      if (derivatives_ == Derivatives::none) continue;
      products.add_outer(y, {psi.data, psi.stride, count}, length, cross + first, n_);
      if (derivatives_ == Derivatives::first) continue;
      products.add_outer(read_only(squares), {slope.data, slope.stride, count}, length,
                         cross + n_ * rows_ + first, n_);
    }
  }

 private:
  [[nodiscard]] TileFrames as_held(const Tile<float>& tile, Scratch& scratch) const {
    const Index count = tile.length / hop_;
    auto* weights = scratch.take<float>(count);
    for (Index k = 0; k < count; ++k) weights[k] = frame_weight(tile, k * hop_, 1);
    return {tile.view(), count, weights, 0};
  }

  Index rows_;
  Index n_;
  Index hop_;
  Derivatives derivatives_;
  std::optional<LappedTransform> transform_;
  Eigen::MatrixXf precisions_;
  Eigen::VectorXf floors_;
};

}  // namespace

extern const PassKind kFramePass = kind_of<FramePass>();

Frames hold_frames(const Samples& samples, Index hop) {
  // Frame k ends at sample k · hop.
  const Timeline timeline = samples.timeline();
  Kept whole;
  for (Index t = 0; t < samples.size(); t = timeline.stretch_of(t).end) {
    whole.add(round_up(t, hop) / hop + 2,
              std::min(timeline.stretch_of(t).end, samples.size()) / hop + 1);
  }
  SignalRows held(samples.rows(), whole.size() * hop);
  Eigen::VectorXd weights(held.cols());
  const LappedTransform transform(hop);
  TileWalk(samples, transform.shape(samples.rows()))
      .run<float>([&](const Tile<float>& tile, Scratch& scratch, double*) {
        const TileFrames frames = transform(tile, scratch);
        const Index first = whole.position_of(frames.first_end / hop) * hop;
        for (Index r = 0; frames.count > 0 && r < tile.rows; ++r) {
          std::copy_n(frames.values.data + r * frames.values.stride, frames.count * hop,
                      &held(r, first));
        }
        for (Index k = 0; k < frames.count; ++k) {
          weights.segment(first + k * hop, hop).setConstant(frames.weights[k]);
        }
      });
  if (timeline.weights.size() == 0) weights.resize(0);
  return {Samples(held, false, samples.execution(), {.weights = std::move(weights)}), hop, true};
}

FrameMoments frame_moments(const Frames& frames, const std::vector<FrameModel>& models,
                           Derivatives derivatives) {
  const Index n = std::ssize(models);
  const Index rows = frames.values.rows();
  const auto hop = static_cast<double>(frames.hop);
  Eigen::VectorXd means =
      frames.values.run<FramePass>({models, frames.hop, frames.is_transformed, derivatives});
  means /= means(0) * hop;

  using View = Eigen::Map<const Eigen::MatrixXd>;
  const View by_model(means.data() + 1, 2 + frames.hop, n);
  const double* cross = by_model.data() + by_model.size();
  FrameMoments found{View(cross, derivatives != Derivatives::none ? n : 0, rows),
                     {},
                     hop * by_model.bottomRows(frames.hop),
                     by_model.row(0),
                     hop * by_model.row(1)};
  if (derivatives == Derivatives::second) found.curvature = View(cross + n * rows, n, rows);
  for (Index i = 0; i < n; ++i) found.loss(i) += models[i].spectrum.array().log().mean() / 2;
  return found;
}

}  // namespace unbraid
