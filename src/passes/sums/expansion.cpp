#include "passes/sums/expansion.hpp"

#include "kernels/expansion.hpp"
#include "kernels/products.hpp"
#include "kernels/row_products.hpp"
#include "passes/sums/weighing.hpp"

namespace unbraid {
namespace {

using kernels::Rows;

kernels::RowExpansion for_kernel(const Expansion& expansion, double offset) {
  return {static_cast<kernels::ExpansionShape>(expansion.function),
          static_cast<float>(expansion.rate), static_cast<float>(offset)};
}

// Sums: the lower triangle of f fᵀ, then f, f′ and f y.
class ExpansionMomentPass final : public Pass {
 public:
  static constexpr std::string_view kName = "expansion-moments";
  using Spec = std::vector<Expansion>;

  ExpansionMomentPass(const Spec& expansions, Index rows)
      : expansions_(expansions), features_(rows * std::ssize(expansions)) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = features_ * (features_ + 3),
            .flops = static_cast<double>(features_ * (features_ + 60)),
            .tile_length = features_ <= 128 ? 512 : 256};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& kernel = kernels::active<kernels::ExpansionKernels>();
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const Index count = std::ssize(expansions_);
    const Rows<float> values = scratch.take_rows<float>(features_, tile.padded);
    const Rows<float> slopes = scratch.take_rows<float>(count, tile.padded);
    const Rows<const float> y = weighted(tile.view(), tile, scratch);
    for (Index i = 0; i < tile.rows; ++i) {
      float* own = values.data + i * count * values.stride;
      for (Index k = 0; k < count; ++k) {
        kernel.expand(for_kernel(expansions_[k], 0), tile.row(i), tile.length,
                      own + k * values.stride, slopes.data + k * slopes.stride);
      }
      double* single = sums + features_ * features_ + i * count;
      products.add_row_sums(weighted(read_only(slopes), tile, scratch), tile.padded,
                            single + features_);
      products.add_outer({y.data + i * y.stride, 0, 1}, {own, values.stride, count}, tile.padded,
                         single + 2 * features_, 0);
    }
    const Rows<const float> heavy = weighted(read_only(values), tile, scratch);
    products.add_row_sums(heavy, tile.padded, sums + features_ * features_);
    add_weighted_gram(read_only(values), heavy, tile.padded, sums);
  }

 private:
  std::vector<Expansion> expansions_;
  Index features_;
};

class ExpansionGradientPass final : public Pass {
 public:
  static constexpr std::string_view kName = "expansion-gradient";
  struct Spec {
    std::vector<Expansion> expansions;
    Eigen::VectorXd mean;
    Eigen::MatrixXd weights;

    auto fields(this auto& self) { return std::tie(self.expansions, self.mean, self.weights); }
  };

  ExpansionGradientPass(const Spec& spec, Index rows)
      : rows_(rows),
        expansions_(spec.expansions),
        mean_(spec.mean),
        weights_(spec.weights.cast<float>()) {}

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
    const Index count = std::ssize(expansions_);
    const Rows<float> values = scratch.take_rows<float>(mean_.size(), kPiece);
    const Rows<float> slopes = scratch.take_rows<float>(mean_.size(), kPiece);
    const Rows<float> mixed = scratch.take_rows<float>(mean_.size(), kPiece);
    const Rows<float> psi = scratch.take_rows<float>(rows_, tile.padded);
    const Index stride = values.stride;
    for (Index t = 0; t < tile.length; t += kPiece) {
      const Index length = std::min(kPiece, tile.length - t);
      const Index padded = std::min(kPiece, tile.padded - t);
      for (Index f = 0; f < mean_.size(); ++f) {
        kernel.expand(for_kernel(expansions_[f % count], mean_(f)), tile.row(f / count) + t, length,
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
    products.add_outer(weighted(tile.view(), tile, scratch), read_only(psi), tile.padded, sums,
                       rows_);
  }

 private:
  Index rows_;
  std::vector<Expansion> expansions_;
  Eigen::VectorXd mean_;
  Eigen::MatrixXf weights_;
};

}  // namespace

extern const PassKind kExpansionMomentPass = kind_of<ExpansionMomentPass>();
extern const PassKind kExpansionGradientPass = kind_of<ExpansionGradientPass>();

ExpansionMoments expansion_moments(const Samples& samples,
                                   const std::vector<Expansion>& expansions) {
  const Index features = samples.rows() * std::ssize(expansions);
  Eigen::VectorXd means = samples.run<ExpansionMomentPass>(expansions);
  means /= static_cast<double>(samples.size());
  const Eigen::Map<const Eigen::MatrixXd> all(means.data(), features, features + 3);
  ExpansionMoments found{all.col(features), all.leftCols(features).selfadjointView<Eigen::Upper>(),
                         all.col(features + 1), all.col(features + 2)};
  found.covariance.noalias() -= found.mean * found.mean.transpose();
  return found;
}

Eigen::MatrixXd expansion_gradient(const Samples& samples, const std::vector<Expansion>& expansions,
                                   const Eigen::VectorXd& mean, const Eigen::MatrixXd& weights) {
  const Eigen::VectorXd sums = samples.run<ExpansionGradientPass>({expansions, mean, weights});
  return sums.reshaped(samples.rows(), samples.rows()) / static_cast<double>(samples.size());
}

}  // namespace unbraid
