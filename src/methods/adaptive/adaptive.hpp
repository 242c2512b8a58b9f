// The default method: maximum likelihood with a density fitted to each source.
#pragma once

#include "methods/method.hpp"

namespace unbraid {

template <class Scalar>
Solution<Scalar> adaptive(const Problem<Scalar>& problem);

}  // namespace unbraid
