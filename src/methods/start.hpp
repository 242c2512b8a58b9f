// Where the iterative methods begin.
#pragma once

#include <algorithm>

#include "passes/samples.hpp"

namespace unbraid {

/// The smallest subsample on which steps for `n` sources still lead somewhere.
inline Index fewest_samples(Index n) { return std::max<Index>(2048, 100 * n); }

/// A cheap unitary unmixing matrix of white samples: JADE's for few sources, which cannot wander,
/// and that of a few FastICA steps for many.
template <class Scalar>
Matrix<Scalar> higher_order_start(const Samples& z, std::uint64_t seed);

}  // namespace unbraid
