#include "methods/sample_ladder.hpp"

#include <algorithm>

#include "numeric/dense.hpp"
#include "passes/sums/covariance.hpp"

namespace unbraid {
namespace {

constexpr Index kGrowth = 4;
// The largest subsample, in values (64 MB) and in samples.
constexpr Index kMostValues = Index{1} << 24;
constexpr Index kMostSamples = Index{1} << 18;
constexpr double kLeastVariance = 0.15;
// Caching costs about as much as it saves in this many passes.
constexpr int kPassesBeforeCaching = 2;

/// A source made of a few rare events may be all but missing from a subsample, and steps taken
/// there would lead astray. Its direction then has far too little variance.
bool represents_white_data(const Samples& subsample) {
  Eigen::MatrixXd covariance = moments(subsample, Precision::float32).second;
  if (subsample.is_complex()) covariance = as_real(hermitian_moments(covariance));
  return eigh(covariance).values(0) > kLeastVariance;
}

}  // namespace

Index most_held_samples(const Samples& z) { return std::min(kMostValues / z.rows(), kMostSamples); }

double chance_gain(const Samples& z) {
  const Index n = z.n_signals();
  return static_cast<double>(std::max<Index>(n * (n - 1), 1)) / 2 / static_cast<double>(z.size());
}

SampleLadder::SampleLadder(const Samples& all, Index fewest, std::uint64_t seed) : rungs_{all} {
  Index size = std::min(all.size() / kGrowth, most_held_samples(all));
  if (size < fewest && all.size() >= kGrowth * fewest) size = fewest;
  for (; size >= fewest; size /= kGrowth) {
    Samples rung = rungs_.back().subsample(size, seed + rungs_.size());
    if (!represents_white_data(rung)) break;
    rungs_.push_back(std::move(rung));
  }
}

const Samples& SampleLadder::for_pass() {
  if (at_top() && (passes_at_top_++ == kPassesBeforeCaching || rung().is_streamed())) {
    rungs_.back() = rung().cached();
  }
  return rung();
}

}  // namespace unbraid
