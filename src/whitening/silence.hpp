// Digital silence: stretches in which no channel moves, such as padding and dropouts.
#pragma once

#include <memory>
#include <unbraid/sample_source.hpp>

#include "runtime/execution.hpp"

namespace unbraid {

/// `x` less its silence, or null where all of it is to be used. `x` must outlive the result.
///
/// Every unmixing maps silence to one point, so it says nothing about the sources. A fitted density
/// takes that point for a sharp peak, which holds the fit still and promises a perfect separation.
template <class Scalar>
std::unique_ptr<BasicSampleSource<Scalar>> without_silence(const SampleStream& x,
                                                           Execution& execution);

}  // namespace unbraid
