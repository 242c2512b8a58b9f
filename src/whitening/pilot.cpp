#include "whitening/pilot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "passes/blocks.hpp"
#include "whitening/blocks.hpp"

namespace unbraid {
namespace {

// Runs, because a file or a cluster pays for each place that it reads.
constexpr Index kRuns = 8;
constexpr Index kRunLength = 32;
// Fewer levels than this are symbols or a trigger, which are exact and not rounded.
constexpr std::size_t kFewestLevels = 24;

Eigen::MatrixXd read_pilot(const SampleStream& x) {
  const Index n_samples = x.n_samples();
  const Index count = std::min(n_samples, kRuns * kRunLength);
  std::vector<Index> positions(count);
  for (Index i = 0; i < count; ++i) {
    positions[i] = i + (n_samples - count) * (2 * (i / kRunLength) + 1) / (2 * kRuns);
  }
  const SampleBlock block = x.gather(positions);
  check_block(x, block, count);
  return real_columns(block);
}

struct Uncertain {
  double value;
  double error;
};

// Euclid's algorithm on inexact numbers. It gives 0 once the divisor drowns in its own error.
Uncertain common_divisor(Uncertain large, Uncertain small) {
  while (true) {
    const double times = std::round(large.value / small.value);
    const Uncertain rest{std::abs(large.value - times * small.value),
                         large.error + times * small.error};
    if (rest.error > small.value / 4) return {0, 0};
    if (rest.value <= rest.error) {
      // The longer span measures the step more finely.
      const bool finer = large.error < times * small.error;
      return finer ? Uncertain{large.value / times, large.error / times} : small;
    }
    large = std::exchange(small, rest);
  }
}

// `levels` ascend, and each is known to within `error`.
double step_of(std::span<const double> levels, double error) {
  if (levels.size() < kFewestLevels) return 0;
  std::vector<double> gaps(levels.size() - 1);
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = levels[i + 1] - levels[i];
  std::ranges::sort(gaps);
  // The widest gaps may lead to outliers, and would only magnify the error.
  gaps.resize(gaps.size() * 7 / 8);
  Uncertain step{gaps.front(), 2 * error};
  for (const double gap : gaps) {
    step = common_divisor({gap, 2 * error}, step);
    if (step.value == 0) break;
  }
  return step.value;
}

double third_farthest(const Eigen::Ref<const Eigen::VectorXd>& values, double centre) {
  std::array<double, 3> largest{};
  for (const double value : values) {
    double distance = std::abs(value - centre);
    if (distance <= largest.back()) continue;
    for (double& kept : largest) {
      if (distance > kept) std::swap(distance, kept);
    }
  }
  return largest.back();
}

}  // namespace

Pilot::Pilot(const SampleStream& x)
    : values(read_pilot(x)), centre(values.cols()), reach(values.cols()) {
  if (!values.allFinite()) require_finite(x);
  for (Index row = 0; row < values.cols(); ++row) {
    std::array<double, 2 * kRuns - 1> few{};
    for (Index i = 0; i < std::ssize(few); ++i) {
      few[i] = values(i * values.rows() / std::ssize(few), row);
    }
    std::ranges::nth_element(few, few.begin() + kRuns - 1);
    centre(row) = few[kRuns - 1];
    reach(row) = third_farthest(values.col(row), centre(row));
  }
}

bool Pilot::is_single_precision(Index row) const {
  return std::ranges::all_of(values.col(row), [](double value) {
    return std::abs(value) <= std::numeric_limits<float>::max() &&
           static_cast<float>(value) == value;
  });
}

double Pilot::grid_bound(Index row) const {
  const double typical = values.col(row).cwiseAbs().mean();
  std::array<double, kRuns * kRunLength> large{};
  Index count = 0;
  for (const double value : values.col(row)) {
    large[count] = value;
    count += std::abs(value) >= typical ? 1 : 0;
  }
  const Eigen::Map<const Eigen::ArrayXd> kept(large.data(), count);
  double least = std::numeric_limits<double>::max();
  for (Index lag = 1; lag < std::min<Index>(count, 16); ++lag) {
    const double gap = (kept.tail(count - lag) - kept.head(count - lag)).abs().minCoeff();
    if (gap > 0) least = std::min(least, gap);
  }
  return least;
}

double Pilot::grid_step(Index row) const {
  std::vector<double> levels(values.col(row).begin(), values.col(row).end());
  std::ranges::sort(levels);
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  const double size = std::abs(centre(row)) + reach(row);
  const double error = 2 * std::numeric_limits<double>::epsilon() * size;

  // Integers, also times a gain, and text with a fixed number of decimals.
  double step = step_of(levels, error);
  if (is_single_precision(row)) {
    step = std::max(step, step_of(levels, std::numeric_limits<float>::epsilon() * size / 2));
  }
  // Floating point times a gain, and text with a fixed number of digits, are coarsest far from 0.
  std::vector<double> magnitudes(levels.size());
  std::ranges::transform(levels, magnitudes.begin(), [](double level) { return std::abs(level); });
  std::ranges::sort(magnitudes);
  magnitudes.erase(std::unique(magnitudes.begin(), magnitudes.end()), magnitudes.end());
  for (const std::size_t count :
       {magnitudes.size() / 4, std::min(kFewestLevels, magnitudes.size())}) {
    step = std::max(step, step_of(std::span(magnitudes).last(count), error));
  }
  return step;
}

}  // namespace unbraid
