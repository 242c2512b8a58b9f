// One run of a method on given samples: separate, and put the components in order.
#pragma once

#include <unbraid/model.hpp>

#include "whitening/whitening.hpp"

namespace unbraid {

template <class Scalar>
BasicModel<Scalar> separate(const SampleStream& x, const Whitening<Scalar>& whitening,
                            Method method, const Options& options, Execution& execution);

/// The same components, with the mean, the scales, the patterns and the order that `x` gives them.
template <class Scalar>
BasicModel<Scalar> restated(BasicModel<Scalar> model, const SampleStream& x, Execution& execution);

}  // namespace unbraid
