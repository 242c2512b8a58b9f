// Sizes and addresses within a block of samples.
#pragma once

#include <algorithm>
#include <unbraid/sample_source.hpp>

#include "kernels/dispatch.hpp"

namespace unbraid {

/// Real numbers an element.
inline Index parts_of(SampleType type) {
  return type == SampleType::complex64 || type == SampleType::complex128 ? 2 : 1;
}

inline bool holds_doubles(SampleType type) {
  return type == SampleType::float64 || type == SampleType::complex128;
}

inline Index bytes_of(SampleType type) { return parts_of(type) * (holds_doubles(type) ? 8 : 4); }

inline Index rows_of(const SampleBlock& block) { return block.n_channels * parts_of(block.type); }

inline SampleBlock transposed(SampleBlock block) {
  std::swap(block.n_samples, block.n_channels);
  std::swap(block.sample_stride, block.channel_stride);
  return block;
}

inline Index round_up(Index value, Index multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// How many samples to ask of a source at once: some 16 MB.
inline Index read_length(const SampleStream& source) {
  return std::max<Index>((Index{1} << 21) / source.n_channels(), 1024);
}

/// `source.read`, with the shape of its answer checked.
SampleBlock checked_read(const SampleStream& source, Index first, Index count);

/// Refuses a block that is not `count` samples of `source`.
void check_block(const SampleStream& source, const SampleBlock& block, Index count);

}  // namespace unbraid
