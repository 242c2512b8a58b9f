// How many sources a room holds.
#pragma once

#include "rooms/mixture.hpp"

namespace unbraid::rooms {

/// From 1 to the mixture's rank.
Index count_sources(const Mixture& mixture, Execution& execution);

}  // namespace unbraid::rooms
