#include "rooms/sound.hpp"

#include <cmath>

#include "numeric/require.hpp"
#include "passes/blocks.hpp"

namespace unbraid::rooms {
namespace {

// Few enough samples to stay in the cache while each channel is walked in turn.
constexpr Index kTile = 1024;

/// Calls body(channel, first, values) for short runs of each channel.
template <class Body>
void for_each_run(const SampleBlock& block, const Body& body) {
  Eigen::Array<double, kTile, 1> values;
  with_elements(block, [&](const auto& at) {
    for (Index first = 0; first < block.n_samples; first += kTile) {
      const Index count = std::min(kTile, block.n_samples - first);
      for (Index c = 0; c < block.n_channels; ++c) {
        for (Index t = 0; t < count; ++t) values[t] = at(first + t, c);
        body(c, first, values.head(count));
      }
    }
  });
}

}  // namespace

SampleBlock read_finite(const SampleStream& x, Index first, Index count) {
  SampleBlock block = checked_read(x, first, count);
  for_each_run(block, [&](Index channel, Index start, const auto& values) {
    if ((values * 0).sum() == 0) return;
    const auto found = std::ranges::find_if(values, [](double v) { return !std::isfinite(v); });
    refuse("the sound holds ", std::isnan(*found) ? "NaN" : "infinity", " at sample ",
           first + start + (found - values.begin()), " of channel ", channel);
  });
  return block;
}

Vector<double> mean_of(std::span<const SampleBlock> blocks) {
  // Summed about the first sample, so that a constant channel gets exactly its value.
  Vector<double> origin(blocks.front().n_channels);
  with_elements(blocks.front(), [&](const auto& at) {
    for (Index c = 0; c < origin.size(); ++c) origin[c] = at(0, c);
  });
  Vector<double> sums = Vector<double>::Zero(origin.size());
  Index count = 0;
  for (const SampleBlock& block : blocks) {
    for_each_run(
        block, [&](Index c, Index, const auto& values) { sums[c] += (values - origin[c]).sum(); });
    count += block.n_samples;
  }
  return origin + sums / static_cast<double>(count);
}

ScaledSound to_sound(std::span<const SampleBlock> blocks, const Vector<double>& mean) {
  double peak = std::numeric_limits<double>::min();
  Index count = 0;
  for (const SampleBlock& block : blocks) {
    for_each_run(block, [&](Index c, Index, const auto& values) {
      peak = std::max(peak, (values - mean[c]).abs().maxCoeff());
    });
    count += block.n_samples;
  }
  ScaledSound result{Sound(count, mean.size()), std::ldexp(1.0, std::ilogb(peak))};
  Index offset = 0;
  for (const SampleBlock& block : blocks) {
    for_each_run(block, [&](Index c, Index first, const auto& values) {
      result.sound.col(c).segment(offset + first, values.size()) =
          ((values - mean[c]) * (1 / result.scale)).template cast<float>();
    });
    offset += block.n_samples;
  }
  return result;
}

Sound spread_channels(const Sound& sound, Index count) {
  Sound some(sound.rows(), count);
  for (Index c = 0; c < count; ++c) some.col(c) = sound.col(c * sound.cols() / count);
  return some;
}

}  // namespace unbraid::rooms
