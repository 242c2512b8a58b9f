// A pass as bytes, for sources that sum on other machines.
#pragma once

#include "passes/abridged.hpp"
#include "passes/samples.hpp"

namespace unbraid {

/// The view and the pass, without the samples.
struct Recipe {
  static Eigen::VectorXd send(const Samples& samples, const PassShape& shape,
                              const Samples::Describe& describe, const SampleBlock& companion);
  /// A recipe for the whole of a recording, from one for its kept samples.
  static std::string after_cuts(const Kept& kept, const std::string& recipe);
  static Eigen::VectorXd follow(std::string_view recipe, const SampleBlock& chunk, Index first,
                                Index n_earlier, const SampleBlock& companion, int n_threads);
};

}  // namespace unbraid
