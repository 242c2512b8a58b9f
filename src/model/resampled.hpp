// A block bootstrap of a sample source, made as it is read.
#pragma once

#include <cstdint>
#include <unbraid/sample_source.hpp>

namespace unbraid {

/// As many samples as the original, in blocks that start at random places.
class BlockDraw {
 public:
  BlockDraw(Index n_samples, Index block_length, std::uint64_t seed);

  /// A copy of the drawn samples [first, first + count) of `x`, in its own precision.
  [[nodiscard]] SampleBlock read(const SampleStream& x, Index first, Index count) const;
  /// Where the drawn samples do not follow on, given where the original ones do not.
  [[nodiscard]] std::vector<Index> breaks(std::vector<Index> original) const;

 private:
  [[nodiscard]] Index start_of(Index block) const;

  Index n_samples_;
  Index block_length_;
  std::uint64_t seed_;
};

template <class Scalar>
class Resampled final : public BasicSampleSource<Scalar> {
 public:
  Resampled(const SampleStream& x, const BlockDraw& draw) : x_(x), draw_(draw) {}

  [[nodiscard]] Index n_samples() const override { return x_.n_samples(); }
  [[nodiscard]] Index n_channels() const override { return x_.n_channels(); }
  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    return draw_.read(x_, first, count);
  }

 private:
  const SampleStream& x_;
  BlockDraw draw_;
};

}  // namespace unbraid
