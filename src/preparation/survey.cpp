// Gaps and means, from one look at every sample.
#include <algorithm>
#include <cmath>
#include <unbraid/preparation.hpp>

#include "passes/blocks.hpp"
#include "passes/scalar_rows.hpp"
#include "runtime/execution.hpp"
#include "whitening/blocks.hpp"

namespace unbraid {
namespace {

// Values a tile: it stays in the cache.
constexpr Index kTileValues = 1 << 14;

/// For each real row, Σ (x − origin) and Σ |x − origin|.
struct Sums {
  Eigen::RowVectorXd sum;
  Eigen::RowVectorXd movement;
};

/// Walks the block in the order of its memory, since turning it would cost more than the sums.
template <class Real>
Sums sums_about(const Eigen::RowVectorXd& origin, const SampleBlock& block) {
  const Index parts = parts_of(block.type);
  const Index rows = rows_of(block);
  const Index step = block.sample_stride * parts;
  const auto* data = static_cast<const Real*>(block.data);
  Sums sums{Eigen::RowVectorXd::Zero(rows), Eigen::RowVectorXd::Zero(rows)};
  if (block.channel_stride == 1 && step != 1) {
    double* const sum = sums.sum.data();
    double* const movement = sums.movement.data();
    const double* const about = origin.data();
    for (Index t = 0; t < block.n_samples; ++t) {
#pragma omp simd
      for (Index r = 0; r < rows; ++r) {
        const double shifted = data[t * step + r] - about[r];
        sum[r] += shifted;
        movement[r] += std::abs(shifted);
      }
    }
    return sums;
  }
  for (Index r = 0; r < rows; ++r) {
    const Real* const row = data + r / parts * block.channel_stride * parts + r % parts;
    const double about = origin(r);
    double sum = 0;
    double movement = 0;
#pragma omp simd reduction(+ : sum, movement)
    for (Index t = 0; t < block.n_samples; ++t) {
      const double shifted = row[t * step] - about;
      sum += shifted;
      movement += std::abs(shifted);
    }
    sums.sum(r) = sum;
    sums.movement(r) = movement;
  }
  return sums;
}

/// Adds up tiles of samples, about the first finite sample.
class Tally {
 public:
  Tally(Index n_channels, Index parts)
      : n_missing(n_channels),
        n_infinite(n_channels),
        origin(Eigen::RowVectorXd::Zero(n_channels * parts)),
        sum(origin),
        movement(origin),
        parts_(parts) {}

  void add(const SampleBlock& tile, Index first) {
    if (add_if_finite(tile)) return;
    for (Index t = 0; t < tile.n_samples; ++t) {
      const SampleBlock sample = slice(tile, t, 1);
      if (!add_if_finite(sample)) add_gap(real_columns(sample), first + t);
    }
  }

  std::vector<Span> gaps;
  std::vector<Index> n_missing;
  std::vector<Index> n_infinite;
  Index count = 0;
  Eigen::RowVectorXd origin;
  Eigen::RowVectorXd sum;
  Eigen::RowVectorXd movement;

 private:
  bool add_if_finite(const SampleBlock& samples) {
    if (count == 0) origin = real_columns(slice(samples, 0, 1));
    const Sums sums = holds_doubles(samples.type) ? sums_about<double>(origin, samples)
                                                  : sums_about<float>(origin, samples);
    if (!sums.movement.allFinite()) {
      if (count == 0) origin.setZero();
      return false;
    }
    movement += sums.movement;
    sum += sums.sum;
    count += samples.n_samples;
    return true;
  }

  void add_gap(const Eigen::RowVectorXd& sample, Index position) {
    for (Index c = 0; c < std::ssize(n_missing); ++c) {
      const auto value = sample.segment(c * parts_, parts_);
      if (!value.allFinite()) ++(value.hasNaN() ? n_missing : n_infinite)[c];
    }
    if (gaps.empty() || gaps.back().end < position) gaps.push_back({position, position});
    ++gaps.back().end;
  }

  Index parts_;
};

}  // namespace

template <class Scalar>
SampleSurvey<Scalar> survey(const BasicSampleSource<Scalar>& x, const ProgressCallback& progress) {
  constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  Execution execution(1, progress);
  Tally tally(x.n_channels(), kParts);
  const Index tile = std::max<Index>(kTileValues / x.n_channels(), 16);
  // Small, so that a block is still in the cache when it is added up.
  const Index length = std::max<Index>(read_length(x) / 8, 1);
  for (Index first = 0; first < x.n_samples(); first += length) {
    const SampleBlock block = checked_read(x, first, std::min(length, x.n_samples() - first));
    for (Index t = 0; t < block.n_samples; t += tile) {
      tally.add(slice(block, t, std::min(tile, block.n_samples - t)), first + t);
    }
    execution.poll();
  }
  const Eigen::VectorXd mean =
      tally.origin + tally.sum / static_cast<double>(std::max<Index>(tally.count, 1));
  std::vector<bool> is_constant(x.n_channels());
  for (Index c = 0; c < x.n_channels(); ++c) {
    is_constant[c] = tally.movement.segment(c * kParts, kParts).sum() == 0;
  }
  return {.gaps = std::move(tally.gaps),
          .n_missing = std::move(tally.n_missing),
          .n_infinite = std::move(tally.n_infinite),
          .mean = by_channel<Scalar>(mean),
          .is_constant = std::move(is_constant)};
}

template SampleSurvey<double> survey(const SampleSource&, const ProgressCallback&);
template SampleSurvey<Complex> survey(const ComplexSampleSource&, const ProgressCallback&);

}  // namespace unbraid
