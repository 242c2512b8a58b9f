// Sparse sources under sensor noise.
//
// Between their events such sources hold only the noise, which no unmixing makes independent along
// with the events. Sharp densities weigh those many quiet samples above the few events, so the fit
// blends the sources to decorrelate the noise. The events then show in several outputs.
#pragma once

#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

/// Whether two of the signals, which have unit variance, mostly stay in a narrow band.
template <class Scalar>
bool has_sparse_pair(const Samples& signals, std::uint64_t seed);

/// Nothing, unless the events of a sparse output of `start` leak in `found`. Then the rows of
/// `start` that sharp densities do not suit, ascending. Both unmix the white `z` with unit rows.
template <class Scalar>
std::vector<Index> sources_to_broaden(const Samples& z, const Matrix<Scalar>& start,
                                      const Matrix<Scalar>& found, std::uint64_t seed);

}  // namespace unbraid
