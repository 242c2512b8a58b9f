#include "screening/level.hpp"

#include <cmath>
#include <numeric>

#include "numeric/quantile.hpp"

namespace unbraid {
namespace {

// In samples: enough for a power to within a decibel.
constexpr Index kBlock = 64;
// A running median over this many blocks ignores a disturbance of half as many.
constexpr Index kMedianBlocks = 9;
// A level further above the median than this many of its own deviations is not usual.
constexpr double kUsualDeviations = 3;
// Of the mean power. Nothing fainter is raised to the full level: it is a pause, or noise.
constexpr double kLowestLevel = 1e-4;

Eigen::ArrayXd running_sum(const Eigen::ArrayXd& values, Index reach) {
  // Sums within blocks, from each end: a running total would keep the rounding of a huge value.
  const Index size = values.size();
  const Index width = 2 * reach + 1;
  Eigen::ArrayXd forwards = values;
  Eigen::ArrayXd backwards = values;
  for (Index first = 0; first < size; first += width) {
    const Index end = std::min(first + width, size);
    for (Index k = first + 1; k < end; ++k) forwards(k) += forwards(k - 1);
    for (Index k = end - 1; k-- > first;) backwards(k) += backwards(k + 1);
  }
  Eigen::ArrayXd sums(size);
  for (Index k = 0; k < size; ++k) {
    const Index low = std::max<Index>(k - reach, 0);
    const Index high = std::min(k + reach, size - 1);
    const bool straddles = low / width != high / width;
    sums(k) = straddles          ? backwards(low) + forwards(high)
              : low % width == 0 ? forwards(high)
                                 : backwards(low);
  }
  return sums;
}

/// Blocks × signals: the logarithm of the power, less its mean.
Eigen::ArrayXXd log_powers(const Samples& signals) {
  const SignalRows y = signals.collect();
  Eigen::ArrayXXd logs(y.cols() / kBlock, y.rows());
  for (Index i = 0; i < y.rows(); ++i) {
    const Eigen::Map<const Eigen::MatrixXf> blocks(&y(i, 0), kBlock, logs.rows());
    logs.col(i) =
        (blocks.colwise().squaredNorm().array() / kBlock + kLowestLevel).log().cast<double>();
  }
  return logs.rowwise() - logs.colwise().mean();
}

}  // namespace

Eigen::ArrayXd mean_power(const Eigen::ArrayXd& power, const Loudness& cells, Index reach) {
  return running_sum(power, reach / cells.cell) / running_sum(cells.counts, reach / cells.cell);
}

Eigen::ArrayXd usual_power(const Loudness& cells, bool in_order) {
  const Index size = cells.power.size();
  const Index width = std::max<Index>(kBlock / cells.cell, 1);
  std::vector<double> logs;
  std::vector<Index> firsts;
  for (Index first = 0; first < size; first += in_order ? width : 1) {
    const Index count = in_order ? std::min(width, size - first) : 1;
    std::vector<double> powers;
    for (Index k = first; k < first + count; ++k) {
      if (cells.counts(k) > 0) powers.push_back(cells.power(k) / cells.counts(k));
    }
    if (powers.empty()) continue;
    logs.push_back(std::log(quantile(powers, 0.6) + 1e-30));
    firsts.push_back(first);
  }
  if (logs.empty()) return Eigen::ArrayXd::Ones(size);
  const double median = quantile(auto(logs), 0.5);
  if (!in_order) return Eigen::ArrayXd::Constant(size, std::exp(median));

  const Index n_blocks = std::ssize(logs);
  const double deviation =
      quantile(Eigen::ArrayXd((Eigen::ArrayXd::Map(logs.data(), n_blocks) - median).abs()), 0.5) /
      0.6745;
  Eigen::ArrayXd usual(size);
  firsts.front() = 0;
  firsts.push_back(size);
  for (Index b = 0; b < n_blocks; ++b) {
    const Index first =
        std::clamp<Index>(b - kMedianBlocks / 2, 0, std::max<Index>(n_blocks - kMedianBlocks, 0));
    std::vector<double> near(logs.begin() + first,
                             logs.begin() + std::min(first + kMedianBlocks, n_blocks));
    usual.segment(firsts[b], firsts[b + 1] - firsts[b])
        .setConstant(
            std::exp(std::min(quantile(near, 0.5), median + kUsualDeviations * deviation)));
  }
  return usual;
}

bool level_varies(const Samples& signals) {
  const Eigen::ArrayXd level = log_powers(signals).rowwise().mean();
  const Index n = level.size() - 1;
  // Three standard errors of a correlation.
  return n > 1 && (level.head(n) * level.tail(n)).sum() > 3 / std::sqrt(n) * level.square().sum();
}

bool level_is_shared(const Samples& signals) {
  const Eigen::ArrayXXd logs = log_powers(signals);
  const auto n = static_cast<double>(logs.cols());
  const Eigen::ArrayXd level = logs.rowwise().mean();
  const double own = (logs.colwise() - level).square().mean() * n / (n - 1);
  return level.square().mean() - own / n > own;
}

SharedStream divided(const SharedStream& x, const Eigen::ArrayXd& power, const Loudness& cells,
                     const Eigen::VectorXd& rest) {
  Timeline timeline = *timeline_of(*x);
  timeline.levelling = {power.isNaN().select(1, power.max(kLowestLevel)).rsqrt().cast<float>(),
                        rest, cells.cell};
  return timed(x, std::move(timeline));
}

SharedStream levelled(const SharedStream& x, Gauge<double> gauge) {
  const auto divide = [&](const SharedStream& part) {
    Loudness cells = gauge.loudness(*part, true);
    cells.power = running_sum(cells.power, kBlock / 2 / cells.cell);
    cells.counts = running_sum(cells.counts, kBlock / 2 / cells.cell);
    return divided(part, mean_power(cells.power, cells, kBlock / 2), cells, gauge.whitening().mean);
  };
  // The mean misses the point at which faint signals rest, unless those moments count more.
  for (int round = 0; round < 2; ++round) {
    const auto timeline = timeline_of(*divide(gauge.sample()));
    const auto& [gains, rest, cell] = timeline->levelling;
    Eigen::VectorXd weights(gauge.sample()->n_samples());
    for (Index t = 0; t < weights.size(); ++t) weights(t) = gains(t / cell) * gains(t / cell);
    gauge.centre_by(weights / weights.mean());
  }
  return divide(x);
}

}  // namespace unbraid
