#include "quality/diagnosis/blends.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <tuple>

#include "independence/cell_codes.hpp"
#include "independence/cell_tests.hpp"
#include "independence/power_divergence.hpp"

namespace unbraid {
namespace {

constexpr Index kSamples = 2048;
constexpr Index kEdgeSamples = 128;
// Weaker dependence cannot be told from chance in kSamples.
constexpr double kLeastStrength = 0.15;
// A turn explains a dependence if it leaves less than this share of it.
constexpr double kExplained = 0.25;
// Turns come in steps of 9°. The first is left to the Newton step, which is accurate there.
constexpr int kSteps = 5;
constexpr double kStep = std::numbers::pi / 4 / kSteps;

// The likelihood ratio beyond chance of the pair, turned by `angle` at `phase`.
double dependence_after(const SignalRows& pair, double angle, Complex phase,
                        const Execution& execution) {
  const bool is_complex = pair.rows() == 4;
  Eigen::MatrixXcd turn(2, 2);
  turn << std::cos(angle), std::sin(angle) * phase, -std::sin(angle) * std::conj(phase),
      std::cos(angle);
  const Eigen::MatrixXf matrix = (is_complex ? as_real(turn) : turn.real()).cast<float>();
  SignalRows turned = SignalRows::Zero(pair.rows(), pair.cols());
  for (Index i = 0; i < pair.rows(); ++i) {
    for (Index j = 0; j < pair.rows(); ++j) turned.row(i) += matrix(i, j) * pair.row(j);
  }
  const auto cells = cut_into_cells(turned, is_complex, default_cell_count(pair.cols(), is_complex),
                                    kEdgeSamples, execution);
  const std::vector<double> expected = expected_counts(std::array{&cells[0], &cells[1]});
  return power_divergence(joint_counts(cells), expected, 0) -
         static_cast<double>((cells[0].n_cells() - 1) * (cells[1].n_cells() - 1));
}

double blend_leak(const SignalRows& pair) {
  const Execution one_thread(1);
  double least = kExplained * dependence_after(pair, 0, 1, one_thread);
  if (least <= 0) return 0;
  int best = 0;
  const int n_phases = pair.rows() == 4 ? 8 : 2;
  for (int k = 0; k < n_phases; ++k) {
    const Complex phase = std::polar(1.0, 2 * std::numbers::pi * k / n_phases);
    for (int step = 1; step <= kSteps; ++step) {
      const double left = dependence_after(pair, step * kStep, phase, one_thread);
      if (left < least) std::tie(least, best) = std::pair(left, step);
    }
  }
  return best > 1 ? std::pow(std::tan(best * kStep), 2) : 0;
}

}  // namespace

Eigen::MatrixXd blend_leaks(const SignalRows& signals, const Eigen::MatrixXd& strength,
                            Execution& execution) {
  const Index n = strength.rows();
  const Index parts = signals.rows() / n;
  // A blend ties a component to its partner more than to any other.
  std::vector<std::pair<Index, Index>> pairs;
  for (Index i = 0; i < n; ++i) {
    Index partner = 0;
    if (strength.col(i).maxCoeff(&partner) < kLeastStrength) continue;
    const std::pair<Index, Index> pair = std::minmax(i, partner);
    if (std::ranges::find(pairs, pair) == pairs.end()) pairs.push_back(pair);
  }
  const auto picked = Eigen::seq(0, signals.cols() - 1, (signals.cols() / kSamples) | 1);
  Eigen::MatrixXd leaks = Eigen::MatrixXd::Zero(n, n);
  execution.for_each(std::ssize(pairs), 1e7 * static_cast<double>(pairs.size()), [&](Index k) {
    const auto [i, j] = pairs[k];
    SignalRows pair(2 * parts, picked.size());
    pair << signals(Eigen::seqN(parts * i, parts), picked),
        signals(Eigen::seqN(parts * j, parts), picked);
    leaks(i, j) = leaks(j, i) = blend_leak(pair);
  });
  execution.poll();
  return leaks;
}

}  // namespace unbraid
