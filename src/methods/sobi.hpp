// Second-order blind identification (Belouchrani, Abed-Meraim, Cardoso and Moulines, 1997).
#pragma once

#include "methods/method.hpp"

namespace unbraid {

/// The rotation that makes the covariances at `options.sobi.lags` as diagonal as it can.
template <class Scalar>
Solution<Scalar> sobi(const Problem<Scalar>& problem);

}  // namespace unbraid
