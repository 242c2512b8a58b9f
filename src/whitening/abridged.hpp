// A recording with stretches cut out of it.
#pragma once

#include <memory>
#include <unbraid/sample_source.hpp>
#include <vector>

#include "runtime/execution.hpp"

namespace unbraid {

/// The samples that are kept, in order.
struct Kept {
  struct Stretch {
    Index first = 0;
    /// How many kept samples come before it.
    Index position = 0;
  };
  std::vector<Stretch> stretches = {{}};
  Index n_samples = 0;
};

/// Whether `x` is long enough to cut, and near enough to scan.
bool may_abridge(const SampleStream& x);

/// The shortest stretch to cut. Longer data needs longer ones, so that their list stays small.
Index shortest_cut(const SampleStream& x);

/// Null where `kept` is all of `x`, too short, or of lower rank. `x` must outlive the result.
template <class Scalar>
std::unique_ptr<BasicSampleSource<Scalar>> abridged(const SampleStream& x, Kept kept,
                                                    Execution& execution);

}  // namespace unbraid
