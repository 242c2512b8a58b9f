// The fourth-order cumulant tensor, as the set of matrices that JADE diagonalises.
#pragma once

#include "numeric/hermitian_stack.hpp"
#include "passes/samples.hpp"

namespace unbraid {

template <class Scalar>
using CumulantMatrices = HermitianStack<Scalar, float>;

/// Q(B) for each B of `Packing`'s orthonormal basis, where Q(B) = cum(z, zᴴ, zᴴ B z).
/// Refuses more signals than the memory allowed for the tensor holds.
template <class Scalar>
CumulantMatrices<Scalar> cumulant_matrices(const Samples& samples);

}  // namespace unbraid
