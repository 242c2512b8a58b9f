#include "quality/entropy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace unbraid {
namespace {

constexpr int kDigitBits = 11;
constexpr int kDigits = 3;

// A digit of the integer that orders like the float.
std::uint32_t digit(float value, int place) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t key = bits ^ (-(bits >> 31) | 0x80000000U);
  return (key >> (place * kDigitBits)) & ((1U << kDigitBits) - 1);
}

// Sorting is most of the work, and comparisons are slow on long recordings.
void radix_sort(std::span<float> values) {
  std::vector<std::array<std::size_t, 1U << kDigitBits>> starts(kDigits);
  for (const float value : values) {
    for (int place = 0; place < kDigits; ++place) ++starts[place][digit(value, place)];
  }
  std::vector<float> spare(values.begin(), values.end());
  std::span<float> from = spare;
  std::span<float> to = values;
  for (int place = 0; place < kDigits; ++place) {
    auto& next = starts[place];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const float value : from) to[next[digit(value, place)]++] = value;
    std::swap(from, to);
  }
}

// Equal values, as rounding leaves them, would give spacings of 0. Each run is spread evenly over
// the cell that it was rounded from.
std::vector<double> spread_ties(std::span<const float> sorted) {
  std::vector<double> spread(sorted.begin(), sorted.end());
  for (auto first = std::ranges::adjacent_find(sorted); first != sorted.end();) {
    const double level = *first;
    const auto last = std::find_if(first, sorted.end(), [&](float value) { return value > level; });
    const double gap_below = first == sorted.begin() ? *last - level : level - *(first - 1);
    const double gap_above = last == sorted.end() ? gap_below : *last - level;
    const double step = (gap_below + gap_above) / 2 / static_cast<double>(last - first);
    for (auto tied = first; tied != last; ++tied) {
      spread[tied - sorted.begin()] =
          level - gap_below / 2 + step * (static_cast<double>(tied - first) + 0.5);
    }
    first = std::adjacent_find(last, sorted.end());
  }
  return spread;
}

}  // namespace

double spacing_entropy(std::span<float> values) {
  radix_sort(values);
  const std::vector<double> sorted = spread_ties(values);
  const auto length = static_cast<double>(sorted.size());
  const auto m = std::max<std::size_t>(1, static_cast<std::size_t>(std::sqrt(length) / 2));
  const std::size_t count = sorted.size() - m;
  // One logarithm serves many spacings.
  double log_sum = 0;
  double product = 1;
  for (std::size_t i = 0; i < count; ++i) {
    product *= sorted[i + m] - sorted[i];
    if (product < 1e-200 || product > 1e200) log_sum += std::log(std::exchange(product, 1));
  }
  return (log_sum + std::log(product)) / static_cast<double>(count) +
         std::log((length + 1) / static_cast<double>(m));
}

}  // namespace unbraid
