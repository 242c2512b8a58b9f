#include "quality/diagnosis/heavy_tails.hpp"

#include <algorithm>

namespace unbraid {
namespace {

// The largest hundredth over the largest tenth: 2 for a Laplace density, 10 for a Cauchy one.
constexpr float kHeavyRise = 5;
// A peak belongs to the signal that has this share of its power.
constexpr double kOwnShare = 0.7;
// A signal reaches as far as this share of its samples.
constexpr double kUsualShare = 0.998;

float quantile(Eigen::Ref<Eigen::ArrayXf> values, double share) {
  const auto rank = static_cast<Index>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values(rank);
}

// About the median, since the peaks carry the mean away.
bool has_heavy_tail(const Eigen::Ref<const Eigen::RowVectorXf>& row) {
  const Index step = (row.size() / 1024 + 1) | 1;
  Eigen::ArrayXf values((row.size() + step - 1) / step);
  for (Index k = 0; k < values.size(); ++k) values(k) = row(k * step);
  const float median = quantile(values, 0.5);
  values = (values - median).abs();
  const float tenth = quantile(values, 0.9);
  return quantile(values, 0.99) > kHeavyRise * tenth;
}

}  // namespace

HeavyTails find_heavy_tails(const SignalRows& held, Index parts, const std::vector<Index>& outliers,
                            Index n_samples) {
  const Index n = held.rows() / parts;
  HeavyTails tails{
      {}, Eigen::VectorXd::Ones(n), Eigen::MatrixXd::Zero(n, n), Eigen::MatrixXd::Zero(n, n)};
  for (Index i = 0; i < n; ++i) {
    if (has_heavy_tail(held.row(parts * i))) tails.signals.push_back(i);
  }
  if (tails.signals.empty() || outliers.empty()) return tails;

  Eigen::MatrixXd peaks(n, std::ssize(outliers));
  Eigen::VectorXd reach(n);
  Eigen::VectorXd energy(n);
  for (Index i = 0; i < n; ++i) {
    const auto signal = held.middleRows(parts * i, parts);
    const Eigen::VectorXf mean =
        (signal.rowwise().sum() - signal(Eigen::placeholders::all, outliers).rowwise().sum()) /
        static_cast<float>(held.cols() - peaks.cols());
    Eigen::ArrayXf sizes = (signal.colwise() - mean).colwise().norm();
    peaks.row(i) = sizes(outliers).cast<double>();
    sizes(outliers).setZero();
    energy(i) = sizes.square().sum() + 1e-12;
    reach(i) = quantile(sizes, kUsualShare);
  }
  const auto count = static_cast<double>(n_samples);
  for (const auto& peak : peaks.colwise()) {
    for (const Index j : tails.signals) {
      if (peak(j) * peak(j) < kOwnShare * peak.squaredNorm()) continue;
      tails.gains(j) += peak(j) * peak(j) / energy(j);
      // Another signal's value there is the leak plus a value of its own.
      tails.least_leaks.col(j) += (peak - reach).cwiseMax(0).cwiseAbs2() / count;
      tails.most_leaks.col(j) +=
          (peak.cwiseAbs2() + energy / static_cast<double>(held.cols())) / count;
    }
  }
  tails.least_leaks.diagonal().setZero();
  tails.most_leaks.diagonal().setZero();
  return tails;
}

}  // namespace unbraid
