// The JADE criterion by alternating eigen-search, with or without constraints.
#pragma once

#include "methods/method.hpp"

namespace unbraid {

/// One row an entry of `options.constraints`, or one a signal if there are none.
template <class Scalar>
Solution<Scalar> jade_ae(const Problem<Scalar>& problem);

}  // namespace unbraid
