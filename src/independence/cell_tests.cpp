#include "independence/cell_tests.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <random>

#include "independence/memory.hpp"
#include "independence/power_divergence.hpp"
#include "independence/significance.hpp"

namespace unbraid {
namespace {

using Level = IndependenceOptions::Level;

// A χ² law needs about this many independent samples in each cell.
constexpr double kFullCell = 5;
constexpr double kLargestJointTable = 1 << 16;
constexpr Index kShifts = 100;

// In a thin table, or at an extreme λ, the statistic's tail is heavier than χ²'s. That of the
// likelihood ratio is not, since it is the exponent of the counts' own tail.
bool needs_likelihood_ratio(const std::vector<double>& expected, double inflation, double lambda) {
  return lambda < 0 || lambda > 1 || std::ranges::min(expected) < kFullCell * inflation;
}

// r with I = −(parts / 2) log(1 − r²), where I is the mutual information beyond chance.
double strength(double excess_likelihood_ratio, Index n_samples, bool is_complex) {
  const double information = excess_likelihood_ratio / (2 * static_cast<double>(n_samples));
  return information > 0 ? std::sqrt(-std::expm1(-(is_complex ? 1 : 2) * information)) : 0;
}

// Circular shifts keep each signal's memory and undo any dependence. A scaled χ² is fitted to their
// statistics, so that the p-value can fall below one in kShifts. There is none where memory leaves
// too few independent samples for the table: the seam of a shift would then weigh too much.
std::optional<double> shifted_p_value(const std::vector<CellCodes>& signals,
                                      const std::vector<double>& observed,
                                      const std::vector<double>& expected,
                                      const IndependenceOptions& options,
                                      const Execution& execution) {
  const double lambda = std::clamp(options.lambda, 0.0, 1.0);
  const Index length = signals[0].n_samples();
  std::mt19937_64 random(options.random_state);
  std::vector<std::vector<Index>> shifts(kShifts, std::vector<Index>(signals.size()));
  for (auto& draw : shifts) {
    for (Index& shift : draw) shift = static_cast<Index>(random() % length);
  }
  Eigen::ArrayXd null(kShifts);
  execution.for_each(kShifts, 50 * static_cast<double>(kShifts * length), [&](Index k) {
    null(k) = power_divergence(joint_counts(signals, shifts[k]), expected, lambda);
  });
  const double scale = (null - null.mean()).square().sum() / (kShifts - 1) / (2 * null.mean());
  if (!(scale > 0) || null.mean() > static_cast<double>(length) / kFullCell) return {};
  return chi_squared_tail(power_divergence(observed, expected, lambda) / scale,
                          null.mean() / scale);
}

}  // namespace

int default_cell_count(Index n_samples, bool is_complex) {
  const auto count = static_cast<double>(n_samples);
  if (is_complex) return count < 81 * kFullCell ? 2 : 3;
  return std::clamp(static_cast<int>(std::sqrt(count / 20)), count < 9 * kFullCell ? 2 : 3, 6);
}

IndependenceTest test_pairs(const std::vector<CellCodes>& signals, bool is_complex,
                            const IndependenceOptions& options, Execution& execution) {
  const Index n = std::ssize(signals);
  IndependenceTest test;
  test.n_samples = signals[0].n_samples();
  test.pairwise_p_uncorrected.setOnes(n, n);
  test.pairwise_strength.setZero(n, n);
  std::optional<PairLaws> laws;
  if (options.level == Level::robust) laws.emplace(signals, execution);

  Eigen::MatrixXd statistics = Eigen::MatrixXd::Zero(n, n);
  for_each_pair_table(signals, execution, [&](Index i, Index j, const auto& observed) {
    const auto dof = static_cast<double>((signals[i].n_cells() - 1) * (signals[j].n_cells() - 1));
    if (dof == 0) return;
    const WeightedChiSquared law = laws ? (*laws)(i, j) : WeightedChiSquared{dof, dof, dof};
    const std::vector<double> expected = expected_counts(std::array{&signals[i], &signals[j]});
    const double statistic = power_divergence(observed, expected, options.lambda);
    const double ratio = power_divergence(observed, expected, 0);
    const bool capped = laws && needs_likelihood_ratio(expected, law.sum / dof, options.lambda);
    statistics(i, j) = statistic;
    test.pairwise_p_uncorrected(i, j) = test.pairwise_p_uncorrected(j, i) =
        law.tail(capped ? std::min(statistic, ratio) : statistic);
    test.pairwise_strength(i, j) = test.pairwise_strength(j, i) =
        strength(ratio - law.sum, test.n_samples, is_complex);
  });

  Index earlier_modes = 0;
  for (const CellCodes& signal : signals) {
    test.n_cells.push_back(static_cast<int>(signal.n_cells()));
    test.dof += earlier_modes * (signal.n_cells() - 1);
    earlier_modes += signal.n_cells() - 1;
  }
  test.statistic = statistics.sum();
  test.pairwise_p = corrected_for_pairs(test.pairwise_p_uncorrected);
  test.p_value = test.pairwise_p.minCoeff();
  return test;
}

void add_joint_test(IndependenceTest& test, const std::vector<CellCodes>& signals,
                    const IndependenceOptions& options, Execution& execution) {
  double size = 1;
  Index fitted = 1;
  std::vector<const CellCodes*> all;
  for (const CellCodes& signal : signals) {
    size *= static_cast<double>(signal.n_cells());
    fitted += signal.n_cells() - 1;
    all.push_back(&signal);
  }
  const bool is_pair = signals.size() == 2;
  const double limit = static_cast<double>(test.n_samples) / kFullCell;
  if (!is_pair && size > std::min(limit, kLargestJointTable)) return;

  const std::vector<double> expected = expected_counts(all);
  test.table = joint_counts(signals);
  if (is_pair) return;
  test.statistic = power_divergence(test.table, expected, options.lambda);
  test.dof = std::ssize(expected) - fitted;
  if (options.level == Level::plain) {
    test.p_value = chi_squared_tail(test.statistic, static_cast<double>(test.dof));
    return;
  }
  // The pairs find one dependent pair sooner; only the table sees what needs three signals.
  if (const auto joint = shifted_p_value(signals, test.table, expected, options, execution)) {
    test.p_value = std::min(1.0, 2 * std::min(*joint, test.p_value));
  }
}

}  // namespace unbraid
