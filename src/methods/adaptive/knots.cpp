#include "methods/adaptive/knots.hpp"

#include <algorithm>
#include <cmath>

namespace unbraid {
namespace {

using kernels::kBins;

// In bins. A segment needs two to show a curve.
constexpr int kNarrowest = 2;
constexpr int kMargin = 12;
constexpr std::size_t kMostKnots = 200;

/// Splits segments that are much wider than a neighbour, so that a gap beside a sharp mode can fall
/// steeply and then level off.
void grade(std::vector<int>& knots) {
  constexpr int kRatio = 4;
  for (std::size_t k = 0; k + 1 < knots.size() && knots.size() < kMostKnots;) {
    const int width = knots[k + 1] - knots[k];
    const int before = k > 0 ? knots[k] - knots[k - 1] : width;
    const int after = k + 2 < knots.size() ? knots[k + 2] - knots[k + 1] : width;
    if (width <= kRatio * std::min(before, after)) {
      ++k;
      continue;
    }
    const int split = before <= after ? knots[k] + 2 * before : knots[k + 1] - 2 * after;
    knots.insert(knots.begin() + static_cast<std::ptrdiff_t>(k) + 1, split);
  }
}

}  // namespace

std::vector<int> place_knots(const BinGrid& grid, const std::vector<double>& below) {
  const double total = below.back();
  const auto bin_of_rank = [&](double rank) {
    return static_cast<int>(std::ranges::upper_bound(below, rank) - below.begin()) - 1;
  };
  int low = bin_of_rank(0.5);
  int high = bin_of_rank(total - 0.5) + 1;

  // Steps in the logit of the rank resolve the tails as well as their few samples allow. They are
  // shorter in the bulk, where a cusp may be.
  const int steps = std::clamp(static_cast<int>(4 * std::pow(total, 0.25)), 8, 40) / 2;
  const double reach = std::log(std::max(total / 3, 3.0));
  std::vector<int> knots = {low};
  for (int k = -steps; k <= steps; ++k) {
    const double u = static_cast<double>(k) / steps;

    const double logit = reach * u * (0.4 + 0.6 * std::abs(u));
    const int bin = bin_of_rank(total / (1 + std::exp(-logit)));
    // A bin that holds several of these ranks is a spike, which gets a knot on each side.
    const int knot = bin < knots.back() + kNarrowest ? bin + kNarrowest : bin;
    if (knot >= knots.back() + kNarrowest && knot + kNarrowest <= high) knots.push_back(knot);
  }
  knots.push_back(std::min(std::max(high, knots.back() + kNarrowest), kBins));

  // Empty segments at the ends show the density falling there.

  if (grid.radial) {
    while (low > 0 && low > knots.front() - kMargin && grid.edge(low) > 0) --low;
  } else {
    low = std::max(low - kMargin, 0);
  }
  high = std::min(knots.back() + kMargin, kBins);
  if (low + kNarrowest <= knots.front()) knots.insert(knots.begin(), low);
  if (high >= knots.back() + kNarrowest) knots.push_back(high);
  grade(knots);
  return knots;
}

}  // namespace unbraid
