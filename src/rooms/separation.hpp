// Finding a room's filters.
#pragma once

#include "rooms/filters.hpp"
#include "rooms/mixture.hpp"

namespace unbraid::rooms {

/// Uses up the mixture's dry channels.
RoomFilters find_filters(Mixture& mixture, Index n_sources, Execution& execution);

}  // namespace unbraid::rooms
