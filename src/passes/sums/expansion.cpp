#include "passes/sums/expansion.hpp"

#include "kernels/expansion.hpp"
#include "kernels/products.hpp"
#include "kernels/row_products.hpp"

namespace unbraid {
namespace {

using kernels::Rows;

/// A column is shape and rate.
Eigen::MatrixXd pack(const std::vector<Expansion>& expansions) {
  Eigen::MatrixXd packed(2, expansions.size());
  for (Index k = 0; k < packed.cols(); ++k) {
    packed.col(k) << static_cast<double>(expansions[k].function), expansions[k].rate;
  }
  return packed;
}

kernels::RowExpansion unpack(const Eigen::MatrixXd& packed, Index k, double offset) {
  return {static_cast<kernels::ExpansionShape>(packed(0, k)), static_cast<float>(packed(1, k)),
          static_cast<float>(offset)};
}

// Sums: the lower triangle of f fᵀ, then f, f′ and f y.
class MomentsPass final : public Pass {
 public:
  MomentsPass(const PassSpec& spec, Index rows)
      : expansions_(spec.params[0]), features_(rows * expansions_.cols()) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = features_ * (features_ + 3),
            .flops = static_cast<double>(features_ * (features_ + 60)),
            .tile_length = features_ <= 128 ? 512 : 256};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& kernel = kernels::active<kernels::ExpansionKernels>();
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const Index count = expansions_.cols();
    const Rows<float> values = scratch.take_rows<float>(features_, tile.padded);
    const Rows<float> slopes = scratch.take_rows<float>(count, tile.padded);
    for (Index i = 0; i < tile.rows; ++i) {
      float* own = values.data + i * count * values.stride;
      for (Index k = 0; k < count; ++k) {
        kernel.expand(unpack(expansions_, k, 0), tile.row(i), tile.length, own + k * values.stride,
                      slopes.data + k * slopes.stride);
      }
      double* single = sums + features_ * features_ + i * count;
      products.add_row_sums({own, values.stride, count}, tile.padded, single);
      products.add_row_sums(read_only(slopes), tile.padded, single + features_);
      products.add_outer({tile.row(i), 0, 1}, {own, values.stride, count}, tile.padded,
                         single + 2 * features_, 0);
    }
    products.add_gram(read_only(values), tile.padded, sums, features_);
  }

 private:
  Eigen::MatrixXd expansions_;
  Index features_;
};

class GradientPass final : public Pass {
 public:
  GradientPass(const PassSpec& spec, Index rows)
      : rows_(rows),
        expansions_(spec.params[0]),
        mean_(spec.params[1]),
        weights_(spec.params[2].cast<float>()) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = rows_ * rows_,
            .flops = static_cast<double>(2 * weights_.size() + 60 * mean_.size())};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    // The features are K times the tile, so they are made a short piece at a time.
    constexpr Index kPiece = 64;
    const auto& kernel = kernels::active<kernels::ExpansionKernels>();
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto& row_products = kernels::active<kernels::RowProductKernels>();
    const Index count = expansions_.cols();
    const Rows<float> values = scratch.take_rows<float>(mean_.size(), kPiece);
    const Rows<float> slopes = scratch.take_rows<float>(mean_.size(), kPiece);
    const Rows<float> mixed = scratch.take_rows<float>(mean_.size(), kPiece);
    const Rows<float> psi = scratch.take_rows<float>(rows_, tile.padded);
    const Index stride = values.stride;
    for (Index t = 0; t < tile.length; t += kPiece) {
      const Index length = std::min(kPiece, tile.length - t);
      const Index padded = std::min(kPiece, tile.padded - t);
      for (Index f = 0; f < mean_.size(); ++f) {
        kernel.expand(unpack(expansions_, f % count, mean_(f)), tile.row(f / count) + t, length,
                      values.data + f * stride, slopes.data + f * stride);
      }
      products.project(weights_.data(), {values.data, kernels::kStrip, stride, values.count},
                       padded, mixed);
      for (Index i = 0; i < rows_; ++i) {
        row_products.dot({mixed.data + i * count * stride, stride, count},
                         {slopes.data + i * count * stride, stride, count}, padded,
                         psi.data + i * psi.stride + t);
      }
    }
    products.add_outer(tile.view(), read_only(psi), tile.padded, sums, rows_);
  }

 private:
  Index rows_;
  Eigen::MatrixXd expansions_;
  Eigen::VectorXd mean_;
  Eigen::MatrixXf weights_;
};

}  // namespace

std::unique_ptr<Pass> make_expansion_moments_pass(const PassSpec& spec, Index rows) {
  return std::make_unique<MomentsPass>(spec, rows);
}

std::unique_ptr<Pass> make_expansion_gradient_pass(const PassSpec& spec, Index rows) {
  return std::make_unique<GradientPass>(spec, rows);
}

ExpansionMoments expansion_moments(const Samples& samples,
                                   const std::vector<Expansion>& expansions) {
  const Index features = samples.rows() * std::ssize(expansions);
  Eigen::VectorXd means = samples.run({"expansion-moments", {pack(expansions)}});
  means /= static_cast<double>(samples.size());
  const Eigen::Map<const Eigen::MatrixXd> all(means.data(), features, features + 3);
  ExpansionMoments found{all.col(features), all.leftCols(features).selfadjointView<Eigen::Upper>(),
                         all.col(features + 1), all.col(features + 2)};
  found.covariance.noalias() -= found.mean * found.mean.transpose();
  return found;
}

Eigen::MatrixXd expansion_gradient(const Samples& samples, const std::vector<Expansion>& expansions,
                                   const Eigen::VectorXd& mean, const Eigen::MatrixXd& weights) {
  const Eigen::VectorXd sums =
      samples.run({"expansion-gradient", {pack(expansions), mean, weights}});
  return sums.reshaped(samples.rows(), samples.rows()) / static_cast<double>(samples.size());
}

}  // namespace unbraid
