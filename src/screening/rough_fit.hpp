// A few steps of a method, to see what it would make of a sample.
#pragma once

#include <optional>

#include "screening/gauge.hpp"

namespace unbraid {

/// Components × channels; none if the gauge's sample lacks the components that `given` asks for.
template <class Scalar>
std::optional<Matrix<Scalar>> rough_fit(const Gauge<Scalar>& gauge, Method method,
                                        const Options& given);

}  // namespace unbraid
