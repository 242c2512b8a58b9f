// JADE: joint approximate diagonalisation of the fourth-order cumulant matrices.
#pragma once

#include "methods/method.hpp"

namespace unbraid {

template <class Scalar>
Solution<Scalar> jade(const Problem<Scalar>& problem);

/// A unitary unmixing matrix of white `samples`, as a start for another method. It reports no
/// iterations. The pass costs rows⁴ / 12 flops a sample.
template <class Scalar>
Matrix<Scalar> jade_rotation(const Samples& samples);

}  // namespace unbraid
