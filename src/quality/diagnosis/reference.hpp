// A matrix against the default method's. Far from the optimum a Newton step saturates, and at a
// saddle or at the optimum of a poorer model it is zero. The distance to a better fit is neither.
#pragma once

#include "quality/diagnosis/separation.hpp"

namespace unbraid {

/// Fits `unified` to the `held` white signals, and lowers the `separation` of `basis` wherever the
/// two differ by more than that fit's own expected error.
template <class Scalar>
void hold_to_reference(Separation& separation, const Basis<Scalar>& basis, const Samples& held);

}  // namespace unbraid
