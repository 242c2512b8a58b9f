// Many sensors and few sources: most of the white signals are then sensor noise.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// An orthonormal basis of the white signals above the noise floor. Empty unless the floor makes
/// up at least half of them.
template <class Scalar>
Matrix<Scalar> above_noise_floor(const Matrix<Scalar>& dewhitening, Index n_samples);

/// Whether the sources of `columns`, found within `basis`, depend on nothing outside it. A flat
/// floor may also be sources of equal power, which this shows. It takes one pass.
template <class Scalar>
bool floor_is_noise(const Samples& samples, const Matrix<Scalar>& basis,
                    const Matrix<Scalar>& columns);

}  // namespace unbraid
