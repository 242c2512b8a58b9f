// A first separation, with one tap a bin, that the fit refines and the sources are counted from.
#pragma once

#include "rooms/mixture.hpp"
#include "rooms/unmixing.hpp"

namespace unbraid::rooms {

/// Separates the dry channels into the sources of `powers`, in as many strips as it has.
Unmixing first_separation(const Mixture& mixture, SourcePowers& powers, Execution& execution);

}  // namespace unbraid::rooms
