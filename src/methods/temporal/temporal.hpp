// `adaptive`, refined with each source's memory and changing loudness.
#pragma once

#include "methods/method.hpp"

namespace unbraid {

template <class Scalar>
Solution<Scalar> temporal(const Problem<Scalar>& problem);

}  // namespace unbraid
