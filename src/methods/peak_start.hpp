// A start for methods that search from a random rotation.
#pragma once

#include <cstdint>

#include "passes/samples.hpp"

namespace unbraid {

/// Fewer signals are found in a few steps from anywhere, and get a random rotation.
constexpr Index kFewestForPeaks = 48;

/// A unitary matrix whose rows lean towards the largest of the white samples `z`, which must be a
/// bounded set. A large sample is mostly one heavy-tailed source, and with many signals that lead
/// saves much of the search. For light tails it is as good as any random rotation.
template <class Scalar>
Matrix<Scalar> peak_start(const Samples& z, std::uint64_t seed);

}  // namespace unbraid
