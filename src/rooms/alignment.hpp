// Giving the sources the same order in every frequency bin.
#pragma once

#include "rooms/mixture.hpp"
#include "rooms/unmixing.hpp"

namespace unbraid::rooms {

/// A source dominates its bins at the same moments (Sawada, Araki and Makino 2011). Each bin takes
/// the order that agrees best, first with the leading band and then with ever nearer neighbours.
void align_bins(Unmixing& unmixing, const Mixture& mixture, const Execution& execution);

}  // namespace unbraid::rooms
