#include "whitening/silence.hpp"

#include "passes/sums/activity.hpp"

namespace unbraid {
namespace {

// Where more of the other samples repeat too, standing still is the signals' nature: squares,
// symbols or spikes.
constexpr double kMostRepeats = 0.25;

bool may_hold_silence(const Eigen::MatrixXd& probes) {
  constexpr Index kStep = 4;
  for (Index t = 0; t + 2 * kStep < probes.rows(); t += Excerpt::kSpan / 2) {
    const auto same = [&](Index lag) { return probes.row(t) == probes.row(t + lag); };
    if (same(kStep) && same(2 * kStep)) return true;
  }
  return false;
}

}  // namespace

Excerpt without_silence(const Excerpt& x) {
  if (!x.is_long_enough_to_cut() || !may_hold_silence(x.probes())) return x;
  const Eigen::VectorXd changes = count_changes(x.samples());
  // Silence begins with a change, in the cell before, and may end within the cell after.
  const Index cell = cell_length(x.size());
  const auto rest = x.without(changes.array() == 0,
                              {.shortest = Excerpt::kSpan - 1, .before = cell, .after = cell - 1});
  const bool moves =
      rest && changes.sum() >= (1 - kMostRepeats) * static_cast<double>(rest->size());
  return moves ? *rest : x;
}

}  // namespace unbraid
