// Samples of any precision and scale, as floats that are safe to square.
#pragma once

#include <span>
#include <unbraid/sample_source.hpp>

namespace unbraid::rooms {

/// Samples × channels.
using Sound = Eigen::MatrixXf;

/// Calls body(at), where at(sample, channel) refers to an element of a real block.
template <class Memory, class Body>
void with_elements(const StridedBlock<Memory>& block, const Body& body) {
  const auto visit = [&]<class Real>(Real) {
    auto* data =
        static_cast<std::conditional_t<std::is_const_v<Memory>, const Real, Real>*>(block.data);
    body([data, rows = block.sample_stride, columns = block.channel_stride](
             Index t, Index c) -> auto& { return data[t * rows + c * columns]; });
  };
  if (block.type == SampleType::float32) {
    visit(0.0F);
  } else {
    visit(0.0);
  }
}

/// Refuses NaN and infinity, naming the place.
SampleBlock read_finite(const SampleStream& x, Index first, Index count);

Vector<double> mean_of(std::span<const SampleBlock> blocks);

struct ScaledSound {
  Sound sound;
  /// What the sound was divided by: a power of two near its peak.
  double scale = 1;
};

/// The blocks end to end, less `mean`.
ScaledSound to_sound(std::span<const SampleBlock> blocks, const Vector<double>& mean);

/// `count` of the channels, evenly spaced.
Sound spread_channels(const Sound& sound, Index count);

}  // namespace unbraid::rooms
