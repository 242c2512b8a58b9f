#include <cstring>
#include <unbraid/sample_source.hpp>

#include "numeric/require.hpp"
#include "passes/blocks.hpp"
#include "runtime/scratch.hpp"

namespace unbraid {
namespace {

// Reading across a gap this short is cheaper than a further read.
constexpr Index kLongestGap = 8192;

/// Copies the samples at `positions`, less `origin`, to consecutive rows of `out`.
template <Index bytes>
void pick(const SampleBlock& block, std::span<const Index> positions, Index origin, char* out) {
  const auto* data = static_cast<const char*>(block.data);
  for (const Index position : positions) {
    const char* sample = data + (position - origin) * block.sample_stride * bytes;
    if (block.channel_stride == 1) {
      std::memcpy(out, sample, block.n_channels * bytes);
    } else {
      for (Index c = 0; c < block.n_channels; ++c) {
        std::memcpy(out + c * bytes, sample + c * block.channel_stride * bytes, bytes);
      }
    }
    out += block.n_channels * bytes;
  }
}

}  // namespace

SampleBlock slice(const SampleBlock& block, Index first, Index count) {
  SampleBlock part = block;
  part.data =
      static_cast<const char*>(block.data) + first * block.sample_stride * bytes_of(block.type);
  part.n_samples = count;
  return part;
}

void check_block(const SampleStream& source, const SampleBlock& block, Index count) {
  require(block.n_samples == count && block.n_channels == source.n_channels(),
          "the sample source returned ", block.n_samples, " x ", block.n_channels, " values where ",
          count, " x ", source.n_channels(), " were asked for");
  require((parts_of(block.type) == 2) == source.is_complex(),
          "the sample source must return all real or all complex values, as its type says");
}

SampleBlock checked_read(const SampleStream& source, Index first, Index count) {
  SampleBlock block = source.read(first, count);
  check_block(source, block, count);
  return block;
}

SampleBlock SampleStream::gather(std::span<const Index> positions) const {
  const auto count = static_cast<Index>(positions.size());
  SampleBlock out{.n_samples = count,
                  .n_channels = n_channels(),
                  .sample_stride = n_channels(),
                  .channel_stride = 1};
  std::shared_ptr<AlignedBytes> memory;
  for (Index begin = 0, end = 0; begin < count; begin = end) {
    const Index origin = positions[begin];
    end = in_memory() ? count : begin + 1;
    while (end < count && positions[end] - origin < read_length(*this) &&
           positions[end] - positions[end - 1] <= kLongestGap) {
      ++end;
    }
    const SampleBlock block = checked_read(*this, origin, positions[end - 1] - origin + 1);
    const Index bytes = bytes_of(block.type);
    if (!memory) {
      memory = std::make_shared<AlignedBytes>(count * out.n_channels * bytes);
      out.type = block.type;
      out.data = memory->as<void>();
      out.owner = memory;
    }
    require(block.type == out.type, "the sample source must return one precision throughout");
    const auto copy = bytes == 4 ? pick<4> : bytes == 8 ? pick<8> : pick<16>;
    copy(block, positions.subspan(begin, end - begin), origin,
         memory->as<char>() + begin * out.n_channels * bytes);
  }
  return out;
}

std::vector<double> SampleStream::reduce(const RemotePass& /*pass*/) const {
  refuse("a sample source that says is_remote must override reduce");
}

}  // namespace unbraid
