// Where a fitted score may bend.
#pragma once

#include <vector>

#include "passes/sums/histogram.hpp"

namespace unbraid {

/// Ascending bins, from a little below the least sample to a little above the greatest.
/// `below[b]` counts the samples under bin b, for b from 0 to kernels::kBins.
std::vector<int> place_knots(const BinGrid& grid, const std::vector<double>& below);

}  // namespace unbraid
