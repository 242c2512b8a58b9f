#include "whitening/silence.hpp"

#include <algorithm>
#include <vector>

#include "passes/blocks.hpp"
#include "whitening/abridged.hpp"
#include "whitening/blocks.hpp"

namespace unbraid {
namespace {

constexpr Index kProbes = 256;
// Where more of the other samples repeat too, standing still is the signals' nature: squares,
// symbols or spikes.
constexpr double kMostRepeats = 0.25;

struct Scan {
  Kept kept;
  Index n_repeats = 0;
};

// A few short looks, which spare ordinary data the scan.
bool may_hold_silence(const SampleStream& x) {
  constexpr Index kStep = 4;
  const Index n_probes = std::min(kProbes, x.n_samples() / shortest_cut(x));
  std::vector<Index> positions;
  for (Index probe = 0; probe < n_probes; ++probe) {
    const Index first = probe * (x.n_samples() - 2 * kStep - 1) / std::max<Index>(n_probes - 1, 1);
    positions.insert(positions.end(), {first, first + kStep, first + 2 * kStep});
  }
  const SampleBlock block = x.gather(positions);
  check_block(x, block, std::ssize(positions));
  const Eigen::MatrixXd values = real_columns(block);
  for (Index t = 0; t < values.rows(); t += 3) {
    if (values.row(t) == values.row(t + 1) && values.row(t) == values.row(t + 2)) return true;
  }
  return false;
}

Scan scan(const SampleStream& x, Execution& execution) {
  const Index shortest = shortest_cut(x);
  Kept kept;
  Index n_repeats = 0;
  Index run_start = 0;
  const auto end_run = [&](Index end) {
    if (const Index length = end - run_start; length >= shortest) {
      kept.stretches.push_back({end, kept.n_samples});
    } else {
      kept.n_samples += length;
      n_repeats += length - 1;
    }
    run_start = end;
  };
  // Blocks overlap by a sample, so that each sample meets the one before it.
  for (Index first = 0; first + 1 < x.n_samples(); first += read_length(x) - 1) {
    const Eigen::MatrixXd values =
        real_columns(checked_read(x, first, std::min(read_length(x), x.n_samples() - first)));
    for (Index t = 1; t < values.rows(); ++t) {
      if (values.row(t) != values.row(t - 1)) end_run(first + t);
    }
    execution.poll();
  }
  end_run(x.n_samples());
  return {std::move(kept), n_repeats};
}

}  // namespace

template <class Scalar>
std::unique_ptr<BasicSampleSource<Scalar>> without_silence(const SampleStream& x,
                                                           Execution& execution) {
  if (!may_abridge(x) || !may_hold_silence(x)) return nullptr;
  auto [kept, n_repeats] = scan(x, execution);
  if (static_cast<double>(n_repeats) > kMostRepeats * static_cast<double>(kept.n_samples)) {
    return nullptr;
  }
  return abridged<Scalar>(x, std::move(kept), execution);
}

template std::unique_ptr<SampleSource> without_silence(const SampleStream&, Execution&);
template std::unique_ptr<ComplexSampleSource> without_silence(const SampleStream&, Execution&);

}  // namespace unbraid
