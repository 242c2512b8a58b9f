#include "passes/sample_ladder.hpp"

#include <algorithm>

namespace unbraid {
namespace {

constexpr Index kGrowth = 4;
// The largest subsample, in values (64 MB) and in samples.
constexpr Index kMostValues = Index{1} << 24;
constexpr Index kMostSamples = Index{1} << 18;
// Caching costs about as much as it saves in this many passes.
constexpr int kPassesBeforeCaching = 2;

}  // namespace

SampleLadder::SampleLadder(const Samples& all, Index fewest, std::uint64_t seed) : rungs_{all} {
  Index size = std::min({all.size() / kGrowth, kMostValues / all.rows(), kMostSamples});
  if (size < fewest && all.size() >= kGrowth * fewest) size = fewest;
  for (; size >= fewest; size /= kGrowth) {
    rungs_.push_back(rungs_.back().subsample(size, seed + rungs_.size()));
  }
}

const Samples& SampleLadder::for_pass() {
  if (at_top() && (passes_at_top_++ == kPassesBeforeCaching || rung().is_streamed())) {
    rungs_.back() = rung().cached();
  }
  return rung();
}

}  // namespace unbraid
