// Constraints on samples of which some have no weight.
#pragma once

#include <unbraid/options.hpp>

namespace unbraid {

/// Cuts the constraints that have an entry for each sample as `weighed` cuts the data.
Options without_weightless(Options options);

}  // namespace unbraid
