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

// Sorting is most of the work, and comparisons are slow on long recordings. This is a radix sort.
constexpr int kDigitBits = 11;
// More values than this leave the second cache, and are first split by their leading digit.
constexpr std::size_t kCachedValues = std::size_t{1} << 18;
constexpr std::size_t kFewValues = 256;

using Places = std::array<std::size_t, 1U << kDigitBits>;

// A digit of the integer that orders like the float. Digits overlap by a bit, to cover 32.
std::uint32_t digit(float value, int shift) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t key = bits ^ (-(bits >> 31) | 0x80000000U);
  return (key >> shift) & ((1U << kDigitBits) - 1);
}

// A stable counting sort by one digit. Returns where each digit's values end.
Places distribute(std::span<const float> from, std::span<float> to, int shift) {
  Places next{};
  for (const float value : from) ++next[digit(value, shift)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  for (const float value : from) to[next[digit(value, shift)]++] = value;
  return next;
}

// Sorts `from` into `to`, and spoils `from`.
void radix_sort(std::span<float> from, std::span<float> to) {
  constexpr int kLeading = 32 - kDigitBits;
  if (from.size() <= kCachedValues) {
    distribute(from, to, 0);
    distribute(to, from, kDigitBits);
    distribute(from, to, kLeading);
    return;
  }
  std::size_t begin = 0;
  for (const std::size_t end : distribute(from, to, kLeading)) {
    const std::span<float> part = to.subspan(begin, end - begin);
    if (part.size() <= kFewValues) {
      std::ranges::sort(part);
    } else {
      distribute(part, from, 0);
      distribute(from.first(part.size()), part, kDigitBits);
    }
    begin = end;
  }
}

// Reads sorted values in turn. Equal ones, as rounding leaves them, would give spacings of 0, so
// each run is spread evenly over the cell that it was rounded from.
class SpreadValues {
 public:
  /// Runs of up to `harmless` values stay as they are.
  SpreadValues(std::span<const float> sorted, std::size_t harmless)
      : sorted_(sorted), harmless_(harmless) {}

  double next() {
    const std::size_t i = place_++;
    if (i < run_end_) return value_ += step_;
    const double level = sorted_[i];
    if (i + harmless_ >= sorted_.size() || sorted_[i + harmless_] != level) return level;
    run_end_ = i + 1;
    while (run_end_ < sorted_.size() && sorted_[run_end_] == level) ++run_end_;
    const double gap_below = i == 0 ? sorted_[run_end_] - level : level - sorted_[i - 1];
    const double gap_above = run_end_ == sorted_.size() ? gap_below : sorted_[run_end_] - level;
    step_ = (gap_below + gap_above) / 2 / static_cast<double>(run_end_ - i);
    return value_ = level + (step_ - gap_below) / 2;
  }

 private:
  std::span<const float> sorted_;
  std::size_t harmless_;
  std::size_t place_ = 0;
  std::size_t run_end_ = 0;
  double value_ = 0;
  double step_ = 0;
};

}  // namespace

double spacing_entropy(std::span<float> values, std::span<float> sorted) {
  radix_sort(values, sorted);
  const auto length = static_cast<double>(sorted.size());
  const auto m = std::max<std::size_t>(1, static_cast<std::size_t>(std::sqrt(length) / 2));
  // Millions of float32 values tie at random, in runs far shorter than a spacing.
  SpreadValues spread(sorted, std::max<std::size_t>(1, m / 64));
  std::vector<double> earlier(m);
  for (double& value : earlier) value = spread.next();

  // One logarithm serves many spacings.
  const std::size_t count = sorted.size() - m;
  double log_sum = 0;
  double product = 1;
  for (std::size_t i = 0, slot = 0; i < count; ++i, slot = slot + 1 == m ? 0 : slot + 1) {
    const double value = spread.next();
    product *= value - std::exchange(earlier[slot], value);
    if (product < 1e-200 || product > 1e200) log_sum += std::log(std::exchange(product, 1));
  }
  return (log_sum + std::log(product)) / static_cast<double>(count) +
         std::log((length + 1) / static_cast<double>(m));
}

}  // namespace unbraid
