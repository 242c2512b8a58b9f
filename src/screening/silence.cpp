#include "screening/silence.hpp"

#include "passes/sums/activity.hpp"
#include "whitening/blocks.hpp"

namespace unbraid {
namespace {

constexpr Index kShortest = 32;
// Where more of the other samples repeat too, standing still is the signals' nature: squares,
// symbols or spikes.
constexpr double kMostRepeats = 0.25;

bool may_hold_silence(const SampleStream& sample) {
  const SampleBlock block = checked_read(sample, 0, sample.n_samples());
  SampleBlock probes = block;
  probes.n_samples = (block.n_samples - 1) / (kShortest / 2) + 1;
  probes.sample_stride *= kShortest / 2;
  const Eigen::MatrixXd values = real_columns(probes);
  for (Index t = 1; t < values.rows(); ++t) {
    if (values.row(t) == values.row(t - 1)) return true;
  }
  return false;
}

}  // namespace

SharedStream without_silence(const SharedStream& x, const SampleStream& sample,
                             Execution& execution) {
  if (!may_hold_silence(sample)) return x;
  const auto [cell, changes] = count_changes({*x, execution});
  Spans silent;
  for (const auto [first, end] : runs_of(changes == 0, cell)) {
    // Silence begins with a change, in the cell before, and may end within the cell after.
    if (end - first >= kShortest - 1) silent.push_back({first - cell, end + cell - 1});
  }
  silent = merged(std::move(silent), x->n_samples());
  const auto n_left = static_cast<double>(x->n_samples() - length_of(silent));
  return changes.sum() >= (1 - kMostRepeats) * n_left ? without(x, silent, execution) : x;
}

}  // namespace unbraid
