#include "quality/diagnosis/normality.hpp"

#include <algorithm>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

constexpr Index kFunctions = 7;
constexpr Index kChunk = 512;
using Functions = Eigen::Array<float, Eigen::Dynamic, kFunctions, 0, kChunk, kFunctions>;

// 1, y and y², which standardising fixes; then an odd and an even function each for the tails and
// for the centre. None grows faster than y², so that single samples do not decide.
Functions evaluate(const Eigen::Ref<const Eigen::ArrayXf>& y) {
  Functions f(y.size(), kFunctions);
  f.col(0).setOnes();
  f.col(1) = y;
  f.col(2) = y.square();
  f.col(3) = (1 + f.col(2)).sqrt();
  f.col(4) = y * f.col(3);
  f.col(5) = (1 + f.col(2)).square().square().inverse();
  f.col(6) = y * f.col(5);
  return f;
}

// E[f fᵀ]⁻¹ under the standard normal, by the trapezoid rule.
Eigen::MatrixXd normal_precision() {
  const Eigen::ArrayXf grid = Eigen::ArrayXf::LinSpaced(kChunk, -8, 8);
  const Eigen::VectorXd density = (-grid.cast<double>().square() / 2).exp();
  const Eigen::MatrixXd f = evaluate(grid).cast<double>();
  return inverse<double>(f.transpose() * (density / density.sum()).asDiagonal() * f);
}

}  // namespace

double normality_statistic(const Eigen::Ref<const Eigen::ArrayXf>& values) {
  static const Eigen::MatrixXd precision = normal_precision();
  const float mean = values.mean();
  const float deviation = std::sqrt((values - mean).square().mean());
  if (deviation == 0) return 0;
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(kFunctions);
  Eigen::Array<float, Eigen::Dynamic, 1, 0, kChunk> y;
  for (Index first = 0; first < values.size(); first += kChunk) {
    y = (values.segment(first, std::min(kChunk, values.size() - first)) - mean) / deviation;
    sums += evaluate(y).colwise().sum().matrix().transpose().cast<double>();
  }
  // The squared projection of the density ratio on the functions; that on the constant is 1.
  const auto count = static_cast<double>(values.size());
  return sums.dot(precision * sums) / count - count;
}

}  // namespace unbraid
