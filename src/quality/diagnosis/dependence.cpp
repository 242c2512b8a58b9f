#include "quality/diagnosis/dependence.hpp"

#include <algorithm>

#include "independence/cell_tests.hpp"
#include "quality/diagnosis/blends.hpp"
#include "quality/diagnosis/lagged_coherence.hpp"

namespace unbraid {
namespace {

constexpr Index kTestedSamples = 1 << 14;
constexpr Index kEdgeSamples = 512;
constexpr double kSignificant = 0.01;
// Both on the scale of a correlation. Weaker ties are in every real recording.
constexpr double kGroupStrength = 0.2;
constexpr double kGroupCoherence = 0.25;
// This much leakage, 30 dB down, can already tie the values of sources with sharp densities.
constexpr double kTyingLeak = 0.001;
// The share of power that must cross every split, out of phase, to count as delays or echoes.
constexpr double kLeastLaggedShare = 0.06;
// A weaker echo between two components still counts as leakage, where it is beyond doubt.
constexpr double kLeastEcho = 0.01;
// Standard errors taken off a coherence: more where a mistake would withhold or lower an SIR.
constexpr double kGroupErrors = 1;
constexpr double kSplitErrors = 2;
constexpr double kEchoErrors = 4;

// Long runs from all over the held samples.
SignalRows tested_part(const SignalRows& held, Index n_rows) {
  constexpr Index kRuns = 8;
  constexpr Index kRun = kTestedSamples / kRuns;
  if (held.cols() <= kTestedSamples) return held.topRows(n_rows);
  SignalRows part(n_rows, kTestedSamples);
  for (Index run = 0; run < kRuns; ++run) {
    part.middleCols(run * kRun, kRun) = held.block(0, run * held.cols() / kRuns, n_rows, kRun);
  }
  return part;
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
  const SignalRows tested = tested_part(outputs.held, kComplex ? 2 * k : k);
  const int n_cells = default_cell_count(tested.cols(), kComplex);
  Dependence dependence;
  dependence.test = test_pairs(cut_into_cells(tested, kComplex, n_cells, kEdgeSamples, execution),
                               kComplex, {}, execution);
  const Eigen::MatrixXd strength = (dependence.test.pairwise_p.array() < kSignificant)
                                       .select(dependence.test.pairwise_strength, 0);
  const Eigen::MatrixXd blends = blend_leaks(tested, strength, execution);

  const LaggedCoherence coherence = lagged_coherence<Scalar>(outputs.held, execution);
  dependence.instantaneous =
      weakest_split(coherence.beyond_errors(kSplitErrors)) < kLeastLaggedShare;
  dependence.value_ties = (blends.array() > 0).select(0, strength / kGroupStrength);
  dependence.lagged_ties =
      coherence.beyond_errors(kGroupErrors).topLeftCorner(k, k).cwiseSqrt() / kGroupCoherence;

  Eigen::MatrixXd echoes = coherence.beyond_errors(kEchoErrors).topLeftCorner(k, k);
  for (const auto& group : link_groups(dependence.lagged_ties, execution)) {
    echoes(group, group).setZero();
  }
  dependence.known_leaks = (echoes.array() > kLeastEcho).select(echoes, 0).cwiseMax(blends);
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
