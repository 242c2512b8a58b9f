// FastICA (Hyvärinen), in Novey and Adali's form for non-circular complex sources.
#pragma once

#include "methods/method.hpp"

namespace unbraid {

template <class Scalar>
Solution<Scalar> fastica(const Problem<Scalar>& problem);

/// The unitary matrix after at most `steps` symmetric steps from `w`, as a start for other methods.
/// It ends early once a step is within the sampling noise of `samples`.
template <class Scalar>
Matrix<Scalar> fastica_start(const Samples& samples, Matrix<Scalar> w,
                             FastIcaOptions::Contrast contrast, int steps);

}  // namespace unbraid
