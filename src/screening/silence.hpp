// Digital silence: stretches in which no channel moves, such as padding and dropouts.
#pragma once

#include "screening/spans.hpp"

namespace unbraid {

/// `x` less its silence. `sample` is a part of it, and spares ordinary data any scan.
///
/// Every unmixing maps silence to one point, so it says nothing about the sources. A fitted density
/// takes that point for a sharp peak, which holds the fit still and promises a perfect separation.
SharedStream without_silence(const SharedStream& x, const SampleStream& sample,
                             Execution& execution);

}  // namespace unbraid
