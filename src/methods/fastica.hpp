// FastICA (Hyvärinen), in Novey and Adali's form for non-circular complex sources.
#pragma once

#include "methods/method.hpp"

namespace unbraid {

template <class Scalar>
Solution<Scalar> fastica(const Problem<Scalar>& problem);

/// The unitary matrix after a few symmetric steps from `peak_start` or a random rotation, as a
/// start for other methods. It ends early once a step is within the sampling noise of `samples`.
template <class Scalar>
Matrix<Scalar> fastica_start(const Samples& samples, std::uint64_t seed, bool from_peaks);

}  // namespace unbraid
