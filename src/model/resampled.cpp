#include "model/resampled.hpp"

#include <algorithm>
#include <memory>

#include "passes/blocks.hpp"

namespace unbraid {
namespace {

// Into rows of real numbers, one a sample.
template <class In, class Out>
void copy_samples(const SampleBlock& block, Out* out) {
  const Index parts = parts_of(block.type);
  for (Index t = 0; t < block.n_samples; ++t) {
    const In* sample = static_cast<const In*>(block.data) + parts * t * block.sample_stride;
    for (Index c = 0; c < block.n_channels; ++c) {
      *out++ = static_cast<Out>(sample[parts * c * block.channel_stride]);
      if (parts == 2) *out++ = static_cast<Out>(sample[2 * c * block.channel_stride + 1]);
    }
  }
}

// `piece(t)` gives the samples from the t-th on; `block` is piece(0).
template <class Out, class Piece>
SampleBlock joined(SampleBlock block, Index count, const Piece& piece) {
  const Index width = rows_of(block);
  const auto values = std::make_shared<Vector<Out>>(count * width);
  SampleBlock result{values->data(),   block.type, count, block.n_channels,
                     block.n_channels, 1,          values};
  for (Index t = 0; t < count; t += block.n_samples) {
    if (t > 0) block = piece(t);
    const auto copy =
        holds_doubles(block.type) ? copy_samples<double, Out> : copy_samples<float, Out>;
    copy(block, values->data() + t * width);
  }
  return result;
}

}  // namespace

BlockDraw::BlockDraw(Index n_samples, Index block_length, std::uint64_t seed)
    : n_samples_(n_samples), block_length_(block_length), seed_(seed) {}

// A hash and not a list, so that short blocks of a long recording take no memory.
Index BlockDraw::start_of(Index block) const {
  std::uint64_t bits = seed_;
  for (int round = 0; round < 3; ++round) {
    bits = (bits ^ (bits >> 31)) * 0x9E3779B97F4A7C15 + static_cast<std::uint64_t>(block);
  }
  return static_cast<Index>((bits >> 8) % static_cast<std::uint64_t>(n_samples_));
}

std::vector<Index> BlockDraw::breaks(std::vector<Index> original) const {
  original.push_back(0);
  std::vector<Index> drawn;
  for (Index first = 0; first < n_samples_; first += block_length_) {
    drawn.push_back(first);
    for (const Index sample : original) {
      const Index offset = (sample - start_of(first / block_length_) + n_samples_) % n_samples_;
      if (offset < std::min(block_length_, n_samples_ - first)) drawn.push_back(first + offset);
    }
  }
  return drawn;
}

SampleBlock BlockDraw::read(const SampleStream& x, Index first, Index count) const {
  // Blocks run on round the end, so that every sample is equally likely.
  const auto piece = [&](Index t) {
    const Index offset = (first + t) % block_length_;
    const Index start = (start_of((first + t) / block_length_) + offset) % n_samples_;
    return checked_read(x, start,
                        std::min({block_length_ - offset, count - t, n_samples_ - start}));
  };
  const SampleBlock block = piece(0);
  return holds_doubles(block.type) ? joined<double>(block, count, piece)
                                   : joined<float>(block, count, piece);
}

}  // namespace unbraid
