#include "whitening/silence.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "passes/blocks.hpp"
#include "whitening/blocks.hpp"
#include "whitening/signal_space.hpp"

namespace unbraid {
namespace {

constexpr Index kShortestSilence = 32;
// Longer data needs longer silences, so that the list of them stays small.
constexpr Index kMostSilences = Index{1} << 16;
constexpr Index kProbes = 256;
constexpr Index kFewestKeptPerChannel = 50;
// Where more of the other samples repeat too, standing still is the signals' nature: squares,
// symbols or spikes.
constexpr double kMostRepeats = 0.25;

struct Stretch {
  Index first = 0;
  /// How many kept samples come before it.
  Index position = 0;
};

struct Kept {
  std::vector<Stretch> stretches;
  Index n_samples = 0;
  Index n_repeats = 0;
};

template <class Scalar>
class Abridged final : public BasicSampleSource<Scalar> {
 public:
  Abridged(const SampleStream& x, Kept kept) : x_(x), kept_(std::move(kept)) {}

  [[nodiscard]] Index n_samples() const override { return kept_.n_samples; }
  [[nodiscard]] Index n_channels() const override { return x_.n_channels(); }

  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    if (count == 0 || original(first + count - 1) - original(first) < count) {
      return x_.read(original(first), count);
    }
    std::vector<Index> positions(count);
    std::iota(positions.begin(), positions.end(), first);
    return gather(positions);
  }

  [[nodiscard]] SampleBlock gather(std::span<const Index> positions) const override {
    std::vector<Index> originals(positions.size());
    std::ranges::transform(positions, originals.begin(), [&](Index t) { return original(t); });
    return x_.gather(originals);
  }

 private:
  [[nodiscard]] Index original(Index t) const {
    const Stretch& stretch =
        *std::prev(std::ranges::upper_bound(kept_.stretches, t, {}, &Stretch::position));
    return stretch.first + t - stretch.position;
  }

  const SampleStream& x_;
  Kept kept_;
};

// A few short looks, which spare ordinary data the scan.
bool may_hold_silence(const SampleStream& x) {
  constexpr Index kStep = 4;
  const Index n_probes = std::min(kProbes, x.n_samples() / kShortestSilence);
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

Kept scan(const SampleStream& x, Execution& execution) {
  const Index shortest = std::max(kShortestSilence, x.n_samples() / kMostSilences);
  Kept kept{.stretches = {{}}};
  Index run_start = 0;
  const auto end_run = [&](Index end) {
    if (const Index length = end - run_start; length >= shortest) {
      kept.stretches.push_back({end, kept.n_samples});
    } else {
      kept.n_samples += length;
      kept.n_repeats += length - 1;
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
  return kept;
}

}  // namespace

template <class Scalar>
std::unique_ptr<BasicSampleSource<Scalar>> without_silence(const SampleStream& x,
                                                           Execution& execution) {
  const Index fewest = kFewestKeptPerChannel * x.n_channels();
  // The scan would bring all of a remote source here.
  if (x.is_remote() || x.n_samples() <= fewest || !may_hold_silence(x)) return nullptr;
  Kept kept = scan(x, execution);
  if (kept.n_samples == x.n_samples() || kept.n_samples < fewest ||
      static_cast<double>(kept.n_repeats) > kMostRepeats * static_cast<double>(kept.n_samples)) {
    return nullptr;
  }
  // First, so that NaN is named by its place in the caller's data.
  const Index rank = signal_space<Scalar>(x, execution).rank();
  auto sounding = std::make_unique<Abridged<Scalar>>(x, std::move(kept));
  if (signal_space<Scalar>(*sounding, execution).rank() < rank) return nullptr;
  return sounding;
}

template std::unique_ptr<SampleSource> without_silence(const SampleStream&, Execution&);
template std::unique_ptr<ComplexSampleSource> without_silence(const SampleStream&, Execution&);

}  // namespace unbraid
