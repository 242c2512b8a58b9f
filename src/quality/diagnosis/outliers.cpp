#include "quality/diagnosis/outliers.hpp"

#include <algorithm>
#include <limits>

namespace unbraid {
namespace {

// Many times the largest hundredth of `sizes`, and more where the tail leading there is heavy.
float outlier_limit(Eigen::ArrayXf sizes) {
  const Index hundredth = std::min(sizes.size() / 4, std::max<Index>(sizes.size() / 100, 10));
  const Index tenth = std::max(sizes.size() / 10, hundredth);
  std::nth_element(sizes.begin(), sizes.begin() + tenth, sizes.end(), std::greater{});
  const float high = sizes(tenth);
  std::nth_element(sizes.begin(), sizes.begin() + hundredth, sizes.begin() + tenth + 1,
                   std::greater{});
  // Where nothing else moves, the peaks are all there is to the signal.
  if (sizes(hundredth) < 0.5F && sizes(hundredth) - sizes.minCoeff() < 1e-6F) return kNoLimit;
  const float rise = sizes(hundredth) / (high + std::numeric_limits<float>::min());
  return sizes(hundredth) * std::clamp(rise * rise * rise, 6.0F, 30.0F);
}

}  // namespace

Eigen::VectorXd outlier_limits(const SignalRows& held, Index parts, const Execution& execution) {
  const Index length = held.cols();
  const Index step = (length / 2048 + 1) | 1;
  Eigen::VectorXd limits(held.rows());
  std::vector<std::vector<Index>> peaks(held.rows() / parts);
  execution.for_each(std::ssize(peaks), 40 * static_cast<double>(held.size()), [&](Index i) {
    Eigen::ArrayXf size = held.row(parts * i).cwiseAbs();
    if (parts == 2) size = size.max(held.row(2 * i + 1).transpose().array().abs());
    const float limit = outlier_limit(size(Eigen::seq(0, length - 1, step)));
    limits.segment(parts * i, parts).setConstant(limit);
    if (size.maxCoeff() <= limit) return;
    for (Index t = 0; t < length; ++t) {
      if (size(t) > limit) peaks[i].push_back(t);
    }
  });
  const auto power = [&](Index i, Index t) {
    return held.col(t).segment(parts * i, parts).squaredNorm();
  };
  std::vector<float> peak_power(length);
  for (Index i = 0; i < std::ssize(peaks); ++i) {
    for (const Index t : peaks[i]) peak_power[t] += power(i, t);
  }
  for (Index i = 0; i < std::ssize(peaks); ++i) {
    const Index alone = std::ranges::count_if(
        peaks[i], [&](Index t) { return power(i, t) > 0.98F * peak_power[t]; });
    if (alone >= std::clamp<Index>(length / 400, 12, 50) && 2 * alone > std::ssize(peaks[i])) {
      limits.segment(parts * i, parts).setConstant(kNoLimit);
    }
  }
  return limits;
}

std::vector<Index> outliers_of(const SignalRows& held, const Eigen::VectorXd& limits) {
  Eigen::RowVectorXf excess = Eigen::RowVectorXf::Zero(held.cols());
  for (Index r = 0; r < held.rows(); ++r) {
    excess = excess.array().max(held.row(r).array().abs() - static_cast<float>(limits(r)));
  }
  std::vector<Index> outliers;
  for (Index t = 0; t < held.cols(); ++t) {
    if (excess(t) > 0) outliers.push_back(t);
  }
  return outliers;
}

}  // namespace unbraid
