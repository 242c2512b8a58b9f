// The fourth-order cumulant tensor, as the set of matrices that JADE diagonalises.
#pragma once

#include "numeric/hermitian_stack.hpp"
#include "passes/samples.hpp"

namespace unbraid {

template <class Scalar>
using CumulantMatrices = HermitianStack<Scalar, float>;

/// Q(B) for each B of `Packing`'s orthonormal basis, where Q(B) = cum(z, zᴴ, zᴴ B z).
template <class Scalar>
CumulantMatrices<Scalar> cumulant_matrices(const Samples& samples);

/// Whether the tensor of so many signals stays within the memory allowed for it.
template <class Scalar>
bool cumulant_matrices_fit(Index n_signals);

/// Throws std::invalid_argument, with the ways out, unless it does.
template <class Scalar>
void require_cumulant_matrices_fit(Index n_signals);

}  // namespace unbraid
