// What a method gets and gives.
#pragma once

#include <unbraid/options.hpp>

#include "passes/samples.hpp"

namespace unbraid {

template <class Scalar>
struct Problem {
  /// The whitened data z, with E[z zᴴ] = I. Not cached yet: see `Samples::cached`.
  Samples samples;
  /// Channels × signals: Cov(x, z). The source y = v z, with |v| = 1, has the pattern
  /// dewhitening · vᴴ.
  Matrix<Scalar> dewhitening;
  /// The user's start as an unmixing matrix of z, with unit rows; or empty.
  Matrix<Scalar> start;
  const Options& options;
};

template <class Scalar>
struct Solution {
  /// Components × signals: the sources are unmixing · z, in any scale and sign. They are put in
  /// order afterwards, except for those that have a constraint.
  Matrix<Scalar> unmixing;
  FitSummary summary;
  /// For each component, if the method has more than one model of a source.
  std::vector<std::string> source_models = {};
};

/// Adds an iteration to the summary and tells the progress callback.
inline void record(FitSummary& summary, const Samples& samples, Iteration iteration) {
  summary.history.push_back(iteration);
  samples.execution().finish_iteration(iteration.change);
}

/// What `automatic` stands for under these options, or the method that they name.
Method chosen_method(const Options& options);

/// Runs `method`, which is not `automatic`. Refuses complex data where it has no complex form.
template <class Scalar>
Solution<Scalar> run_method(Method method, const Problem<Scalar>& problem);

}  // namespace unbraid
