// Data that cannot be whitened.
#pragma once

#include <stdexcept>
#include <unbraid/sample_source.hpp>

namespace unbraid {

/// What `require_rank` throws where every channel is constant.
struct NoSignal : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Whitening takes time in the cube of this, and memory in its square.
inline constexpr Index kMaxChannels = 4096;

/// Refuses empty data, and data past the limits.
void validate_shape(const SampleStream& x);

/// Refuses data whose shape alone shows it to be too short, or transposed.
void require_enough_samples(const SampleStream& x);

/// Refuses data whose rank is below `needed`, or is set by the number of samples.
void require_rank(Index rank, const SampleStream& x, Index needed);

}  // namespace unbraid
