#include "quality/diagnosis/dependence.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "independence/cell_tests.hpp"
#include "quality/diagnosis/delays.hpp"

namespace unbraid {
namespace {

constexpr Index kAlwaysTested = 1 << 12;
constexpr Index kMostTested = 1 << 14;
constexpr Index kEdgeSamples = 512;
constexpr double kSignificant = 0.01;
// Both on the scale of a correlation. Weaker ties are in every real recording.
constexpr double kGroupStrength = 0.2;
constexpr double kGroupCoherence = 0.25;
// This much leakage, 30 dB down, can already tie the values of sources with sharp densities.
constexpr double kTyingLeak = 0.001;
// A weaker echo between two components still counts as leakage, where it is beyond doubt.
constexpr double kLeastEcho = 0.01;
// Standard errors taken off a coherence: more where a mistake would lower an SIR.
constexpr double kGroupErrors = 1;
constexpr double kEchoErrors = 4;

// Long runs from all over the held samples: a power of two in all, which the spectra need not pad.
SignalRows tested_part(const Outputs& outputs, Index n_rows) {
  constexpr Index kRuns = 8;
  std::vector<Index> tested = outputs.counted();
  const Index count = std::ssize(tested);
  if (count > kAlwaysTested) {
    const auto fitting = static_cast<Index>(std::bit_floor<std::size_t>(count));
    const Index length = std::min(fitting, kMostTested) / kRuns;
    for (Index t = 0; t < kRuns * length; ++t)
      tested[t] = tested[t / length * count / kRuns + t % length];
    tested.resize(kRuns * length);
  }
  return outputs.held(Eigen::seqN(0, n_rows), tested);
}

// A gain that all signals share leaves their cross-spectra real.
SignalRows weighted(const Outputs& outputs) {
  const Eigen::VectorXd& weights = outputs.timeline.weights;
  if (weights.size() == 0) return outputs.held;
  return outputs.held * weights.cwiseSqrt().cast<float>().asDiagonal();
}

// Cells see only ranks. Within a pause or a run of equal values the ranks follow the faintest leak,
// which would pass for strong dependence. Noise 26 dB down hides that, and cannot add dependence.
SignalRows dithered(SignalRows signals) {
  constexpr float kWidth = 0.17F;
  constexpr Index kOffset = 7;
  std::minstd_rand random;  // NOLINT(cert-msc32-c, cert-msc51-cpp): a rerun gives the same answer.
  Eigen::RowVectorXf noise(signals.cols() + kOffset * signals.rows());
  for (float& value : noise) value = kWidth * static_cast<float>(random()) / 0x1p31F;
  for (Index r = 0; r < signals.rows(); ++r) {
    signals.row(r) += noise.segment(kOffset * r, signals.cols());
  }
  return signals;
}

// Joins groups while the mean tie between them is at least 1. The mean keeps a chain of weak links
// from swallowing everything.
std::vector<std::vector<Index>> link_groups(Eigen::MatrixXd ties, Execution& execution) {
  std::vector<std::vector<Index>> groups;
  for (Index i = 0; i < ties.rows(); ++i) groups.push_back({i});
  ties.diagonal().setZero();
  Index kept = 0;
  Index gone = 0;
  while (ties.maxCoeff(&kept, &gone) >= 1) {
    const double share = static_cast<double>(groups[kept].size()) /
                         static_cast<double>(groups[kept].size() + groups[gone].size());
    ties.col(kept) = share * ties.col(kept) + (1 - share) * ties.col(gone);
    ties.row(kept) = ties.col(kept).transpose().eval();
    ties(kept, kept) = 0;
    ties.row(gone).setZero();
    ties.col(gone).setZero();
    groups[kept].insert(groups[kept].end(), groups[gone].begin(), groups[gone].end());
    groups[gone].clear();
    execution.poll();
  }
  std::erase_if(groups, [](const auto& group) { return group.size() < 2; });
  for (auto& group : groups) std::ranges::sort(group);
  std::ranges::sort(groups, {}, [](const auto& g) { return std::pair(-std::ssize(g), g[0]); });
  return groups;
}

}  // namespace

template <class Scalar>
Dependence find_dependence(const Outputs& outputs) {
  constexpr bool kComplex = kIsComplex<Scalar>;
  Execution& execution = outputs.all.execution();
  const Index k = outputs.n_components;
  const SignalRows tested = dithered(tested_part(outputs, kComplex ? 2 * k : k));
  const int n_cells = default_cell_count(tested.cols(), kComplex);
  Dependence dependence;
  dependence.test = test_pairs(cut_into_cells(tested, kComplex, n_cells, kEdgeSamples, execution),
                               kComplex, {}, execution);
  const Eigen::MatrixXd strength = (dependence.test.pairwise_p.array() < kSignificant)
                                       .select(dependence.test.pairwise_strength, 0);

  const SignalRows waveforms = weighted(outputs);
  const LaggedCoherence coherence = lagged_coherence<Scalar>(waveforms, execution);
  dependence.instantaneous = is_instantaneous(waveforms, coherence, execution);
  dependence.value_ties = strength / kGroupStrength;
  dependence.lagged_ties =
      coherence.beyond_errors(kGroupErrors).topLeftCorner(k, k).cwiseSqrt() / kGroupCoherence;

  Eigen::MatrixXd echoes = coherence.beyond_errors(kEchoErrors).topLeftCorner(k, k);
  for (const auto& group : link_groups(dependence.lagged_ties, execution)) {
    echoes(group, group).setZero();
  }
  dependence.echoes = (echoes.array() > kLeastEcho).select(echoes, 0);
  return dependence;
}

std::vector<std::vector<Index>> dependent_groups(const Dependence& dependence,
                                                 const Eigen::MatrixXd& leaks,
                                                 Execution& execution) {
  const auto is_leak = (leaks + leaks.transpose()).array() > kTyingLeak;
  return link_groups(is_leak.select(0, dependence.value_ties).cwiseMax(dependence.lagged_ties),
                     execution);
}

template Dependence find_dependence<double>(const Outputs&);
template Dependence find_dependence<Complex>(const Outputs&);

}  // namespace unbraid
