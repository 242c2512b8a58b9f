// Subsamples of growing size, so that early steps are cheap and few need all the data.
#pragma once

#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

/// The size of the largest subsample of `z` that a method holds.
Index most_held_samples(const Samples& z);

/// What the n (n − 1) free entries of W can still gain on `z` at the true W, by chance alone.
double chance_gain(const Samples& z);

class SampleLadder {
 public:
  /// `all` is white. Each rung has a quarter of the samples of the next, and the lowest at least
  /// `fewest`.
  SampleLadder(const Samples& all, Index fewest, std::uint64_t seed);

  /// Whether the present rung is all the data.
  [[nodiscard]] bool at_top() const { return rungs_.size() == 1; }
  [[nodiscard]] const Samples& rung() const { return rungs_.back(); }
  /// Frees the present rung and moves to the next.
  void climb() { rungs_.pop_back(); }

  /// The present rung, for one pass. The top one is cached once that is likely to pay.
  const Samples& for_pass();

 private:
  std::vector<Samples> rungs_;
  int passes_at_top_ = 0;
};

}  // namespace unbraid
