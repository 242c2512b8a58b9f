#include "passes/timeline.hpp"

#include <algorithm>
#include <limits>

namespace unbraid {

Span Timeline::stretch_of(Index sample) const {
  const auto next = std::ranges::upper_bound(breaks, sample);
  return {next == breaks.begin() ? 0 : *(next - 1),
          next == breaks.end() ? std::numeric_limits<Index>::max() : *next};
}

Timeline Timeline::within(std::span<const Span> spans) const {
  Timeline part;
  std::vector<double> picked;
  Index position = 0;
  for (const auto [first, end] : spans) {
    if (position > 0) part.breaks.push_back(position);
    for (auto at = std::ranges::upper_bound(breaks, first); at != breaks.end() && *at < end; ++at) {
      part.breaks.push_back(position + *at - first);
    }
    if (weights.size() > 0) picked.append_range(std::span(&weights(first), end - first));
    position += end - first;
  }
  if (!picked.empty() && std::ranges::min(picked) < std::ranges::max(picked)) {
    part.weights = Eigen::VectorXd::Map(picked.data(), position) / std::ranges::max(picked);
    part.weights /= part.weights.mean();
  }
  return part;
}

}  // namespace unbraid
