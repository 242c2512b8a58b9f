// With as many outputs as microphones, the spare ones hold noise, echoes or parts of a speaker.
// Noise is steady, and the others rise and fall with a stronger output. A source does neither.
#include "rooms/counting.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/bin_powers.hpp"
#include "kernels/bin_solvers.hpp"
#include "rooms/bands.hpp"
#include "rooms/start.hpp"

namespace unbraid::rooms {
namespace {

// Hz. The lowest band is left out: a small array cannot tell directions there.
constexpr double kBandWidth = 250;
// Frames by which an echo may follow its source.
constexpr Index kLongestEcho = 2;
// Of its mean: how far the power of steady noise swings in a band.
constexpr float kChanceSwing = 0.25F;
// Of `evidence`. Midway between the true and the spare outputs of simulated rooms.
constexpr float kLeastEvidence = 0.23F;

struct Activity {
  /// Frames × bands: the amplitude, centred and of unit length in each band.
  Eigen::ArrayXXf course;
  /// The standard deviation of its power, beyond that of steady noise.
  float swing = 0;
};

/// Each output's share of the power in a strip's bins.
void power_shares(const Unmixing& unmixing, Index strip, BinReals* shares) {
  const std::span levels(shares, unmixing.powers().n_sources());
  unmixing.levels(strip, shares);
  Lanes total = Lanes::Constant(1e-12F);
  for (const BinReals& level : levels) total += lanes(level);
  for (BinReals& level : levels) lanes(level) /= total;
}

/// The outputs, strongest first.
std::vector<Index> by_power(const Unmixing& unmixing) {
  const Index n = unmixing.powers().n_sources();
  std::vector<BinReals> shares(n);
  std::vector<float> sums(n);
  for (Index strip = 0; strip < unmixing.powers().n_strips(); ++strip) {
    power_shares(unmixing, strip, shares.data());
    for (Index k = 0; k < n; ++k) sums[k] += lanes(shares[k]).sum();
  }
  std::vector<Index> order(n);
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return sums[k]; });
  return order;
}

/// For the outputs in `order`: the share of each one's power that comes from a new direction,
/// outside those of the outputs before it. A part of a speaker has little.
void new_shares(const Unmixing& unmixing, Index n_channels, Index strip,
                std::span<const Index> order, BinReals* shares) {
  const auto& solvers = kernels::active<kernels::BinSolverKernels>();
  const Index n = std::ssize(order);
  std::vector<BinValues> columns(n_channels * n);
  std::vector<BinValues> adjoint(columns.size());
  for (Index c = 0; c < n_channels; ++c) {
    for (Index k = 0; k < n; ++k) {
      columns[c * n + k] = unmixing.mixing()[strip][c * n_channels + order[k]];
      lanes((adjoint[k * n_channels + c] = columns[c * n + k]).im) *= -1;
    }
  }
  std::vector<BinValues> gram(n * n);
  solvers.multiply(adjoint.data(), columns.data(), n, n_channels, n, gram.data());
  for (Index k = 0; k < n; ++k) shares[k] = gram[k * n + k].re;
  solvers.factor(gram.data(), n, n);
  for (Index k = 0; k < n; ++k) {
    lanes(shares[k]) = (lanes(shares[k]) * lanes(gram[k * n + k].re).square()).max(1).inverse();
  }
}

/// For each output, strongest first, frames × bands: its power from new directions.
std::vector<Eigen::ArrayXXf> band_powers(const Unmixing& unmixing, const Mixture& mixture) {
  const SourcePowers& powers = unmixing.powers();
  const Index width = mixture.strips_below(kBandWidth);
  const Index n_bands = std::max<Index>(powers.n_strips() / width - 1, 1);
  const std::vector<Index> order = by_power(unmixing);
  std::vector bands(order.size(), Eigen::ArrayXXf::Zero(powers.n_frames(), n_bands).eval());
  std::vector<BinReals> shares(order.size());
  std::vector<BinReals> weights(order.size());
  Eigen::ArrayXf envelope(powers.n_frames());
  const Index first = powers.n_strips() - n_bands * width;
  for (Index strip = first; strip < powers.n_strips(); ++strip) {
    power_shares(unmixing, strip, shares.data());
    new_shares(unmixing, mixture.dry.n_channels(), strip, order, weights.data());
    for (Index k = 0; k < std::ssize(order); ++k) {
      lanes(weights[k]) *= lanes(shares[order[k]]);
      const BinReals* row = powers.row(strip, order[k]);
      kernels::active<kernels::BinPowerKernels>().envelope({&row, 1}, &weights[k], envelope.size(),
                                                           envelope.data());
      bands[k].col((strip - first) / width) += envelope;
    }
  }
  return bands;
}

Activity activity_of(const Eigen::ArrayXXf& power, const UsedFrames& used) {
  const auto flags = Eigen::ArrayXf::Map(used.flags.data(), used.n_frames());
  const auto centred = [&](const Eigen::ArrayXf& values) -> Eigen::ArrayXf {
    return (values - values.sum() / used.count) * flags;
  };
  Activity activity{.course = power.sqrt()};
  for (Index band = 0; band < power.cols(); ++band) {
    const float deviation = centred(power.col(band)).matrix().norm() / std::sqrt(used.count);
    activity.swing += std::max(deviation - kChanceSwing * power.col(band).sum() / used.count, 0.0F);
    activity.course.col(band) = centred(activity.course.col(band)).matrix().normalized();
  }
  return activity;
}

/// One less the highest correlation with a stronger output, times the fourth root of its swing
/// against the strongest: a speaker 20 dB down needs to be wholly independent.
float evidence(const Activity& output, std::span<const Activity> stronger) {
  float likeness = 0;
  for (const Activity& other : stronger) {
    for (Index lag = 0; lag <= kLongestEcho; ++lag) {
      const Index count = output.course.rows() - lag;
      const float sum = (output.course.bottomRows(count) * other.course.topRows(count)).sum();
      likeness = std::max(likeness, sum / static_cast<float>(output.course.cols()));
    }
  }
  return (1 - likeness) * std::pow(output.swing / (stronger.front().swing + 1e-12F), 0.25F);
}

}  // namespace

Index count_sources(const Mixture& mixture, Execution& execution) {
  execution.begin("counting");
  SourcePowers powers(mixture.strips_below(kLeadingBand), mixture.rank, mixture.used);
  const Unmixing unmixing = first_separation(mixture, powers, execution);
  std::vector<Activity> outputs;
  for (const auto& power : band_powers(unmixing, mixture)) {
    outputs.push_back(activity_of(power, mixture.used));
  }
  Index count = 1;
  for (Index n = 1; n < std::ssize(outputs); ++n) {
    if (evidence(outputs[n], std::span(outputs).first(n)) > kLeastEvidence) ++count;
  }
  return count;
}

}  // namespace unbraid::rooms
