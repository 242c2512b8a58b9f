#include "labels/series.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "numeric/require.hpp"

namespace unbraid::labels {
namespace {

template <class Real>
Eigen::MatrixXd copy_of(const SampleBlock& block) {
  const auto* data = static_cast<const Real*>(block.data);
  return Eigen::MatrixXd::NullaryExpr(block.n_samples, block.n_channels, [&](Index t, Index c) {
    return static_cast<double>(data[t * block.sample_stride + c * block.channel_stride]);
  });
}

// The window shrinks at the ends.
Series moving_mean(const Series& x, Index half) {
  const Index n = x.size();
  Series sums(n + 1);
  sums[0] = 0;
  for (Index t = 0; t < n; ++t) sums[t + 1] = sums[t] + x[t];
  return Series::NullaryExpr(n, [&](Index t) {
    const Index first = std::max<Index>(t - half, 0);
    const Index stop = std::min(t + half + 1, n);
    return (sums[stop] - sums[first]) / static_cast<double>(stop - first);
  });
}

}  // namespace

Eigen::MatrixXd read_matrix(const SampleSource& x, Index first, Index count) {
  const SampleBlock block = x.read(first, count);
  return block.type == SampleType::float32 ? copy_of<float>(block) : copy_of<double>(block);
}

Stretches spread_pieces(const SampleSource& x, const Stretches& stretches, Index longest,
                        Index budget) {
  const Stretches whole = stretches.empty() ? Stretches{{0, x.n_samples()}} : stretches;
  Index total = 0;
  for (const auto& [first, stop] : whole) {
    require(0 <= first && first <= stop && stop <= x.n_samples(), "a stretch runs from ", first,
            " to ", stop, ", but the data has ", x.n_samples(), " samples");
    total += stop - first;
  }
  const double share = ratio(static_cast<double>(budget), static_cast<double>(total));
  Stretches kept;
  double owed = 0;
  for (const auto& [first, stop] : whole) {
    const Index count = (stop - first + longest - 1) / longest;
    for (Index k = 0; k < count; ++k) {
      const Index from = first + (stop - first) * k / count;
      const Index to = first + (stop - first) * (k + 1) / count;
      owed += share * static_cast<double>(to - from);
      if (owed <= 0) continue;
      kept.emplace_back(from, to);
      owed -= static_cast<double>(to - from);
    }
  }
  return kept;
}

Series smoothed(const Series& x, double reach) {
  const Index half = std::lround((reach - 1) / 2);
  return half < 1 ? x : moving_mean(moving_mean(x, half), half);
}

double windowed_sinc(double t, double period) {
  const double phase = std::numbers::pi * t / period;
  if (std::abs(t) >= kSincLobes * period) return 0;
  const double hamming = 0.54 + 0.46 * std::cos(phase / kSincLobes);
  return (t == 0 ? 1 : std::sin(phase) / phase) * hamming / period;
}

double median(Series values) {
  if (values.size() == 0) return 0;
  double* const middle = values.data() + values.size() / 2;
  std::nth_element(values.data(), middle, values.data() + values.size());
  if (values.size() % 2 == 1) return *middle;
  return (*middle + *std::max_element(values.data(), middle)) / 2;
}

}  // namespace unbraid::labels
