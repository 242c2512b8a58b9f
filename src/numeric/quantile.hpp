// Order statistics.
#pragma once

#include <algorithm>
#include <iterator>

namespace unbraid {

/// The value with `share` of the others below it. Reorders `values`, which must not be empty.
template <class Values>
auto quantile(Values&& values, double share) {
  const auto count = std::ssize(values);
  const auto at =
      values.begin() +
      std::min(static_cast<decltype(count)>(share * static_cast<double>(count)), count - 1);
  std::nth_element(values.begin(), at, values.end());
  return +*at;
}

}  // namespace unbraid
