// A search among the many optima of a real recording.
#pragma once

#include "methods/method.hpp"

namespace unbraid {

/// The iterations that `anneal` adds to a summary.
inline constexpr int kAnnealingRounds = 80;

/// A rung with fewer samples a source would undo what `anneal` found.
inline constexpr Index kAnnealedSamples = 300;

/// From `w`, which has unit rows, to a matrix near one of the best optima of the white samples `z`.
/// It reads a bounded subsample.
template <class Scalar>
Matrix<Scalar> anneal(const Samples& z, const Matrix<Scalar>& w, std::uint64_t seed,
                      FitSummary& summary);

}  // namespace unbraid
