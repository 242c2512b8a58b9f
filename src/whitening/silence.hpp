// Digital silence: stretches in which no channel moves, such as padding and dropouts.
#pragma once

#include "whitening/excerpt.hpp"

namespace unbraid {

/// `x` less its silence, if it has any.
///
/// Every unmixing maps silence to one point, so it says nothing about the sources. A fitted density
/// takes that point for a sharp peak, which holds the fit still and promises a perfect separation.
Excerpt without_silence(const Excerpt& x);

}  // namespace unbraid
