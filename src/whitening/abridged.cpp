#include "whitening/abridged.hpp"

#include <algorithm>
#include <numeric>

#include "whitening/signal_space.hpp"

namespace unbraid {
namespace {

constexpr Index kShortestCut = 32;
constexpr Index kMostCuts = Index{1} << 16;
constexpr Index kFewestKeptPerChannel = 50;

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
    const auto& stretch =
        *std::prev(std::ranges::upper_bound(kept_.stretches, t, {}, &Kept::Stretch::position));
    return stretch.first + t - stretch.position;
  }

  const SampleStream& x_;
  Kept kept_;
};

}  // namespace

bool may_abridge(const SampleStream& x) {
  // A scan would bring all of a remote source here.
  return !x.is_remote() && x.n_samples() > kFewestKeptPerChannel * x.n_channels();
}

Index shortest_cut(const SampleStream& x) {
  return std::max(kShortestCut, x.n_samples() / kMostCuts);
}

template <class Scalar>
std::unique_ptr<BasicSampleSource<Scalar>> abridged(const SampleStream& x, Kept kept,
                                                    Execution& execution) {
  if (kept.n_samples == x.n_samples() || kept.n_samples < kFewestKeptPerChannel * x.n_channels()) {
    return nullptr;
  }
  // First, so that NaN is named by its place in the caller's data.
  const Index rank = signal_space<Scalar>(x, execution).rank();
  auto rest = std::make_unique<Abridged<Scalar>>(x, std::move(kept));
  if (signal_space<Scalar>(*rest, execution).rank() < rank) return nullptr;
  return rest;
}

template std::unique_ptr<SampleSource> abridged(const SampleStream&, Kept, Execution&);
template std::unique_ptr<ComplexSampleSource> abridged(const SampleStream&, Kept, Execution&);

}  // namespace unbraid
