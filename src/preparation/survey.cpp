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

/// Adds up tiles of samples × real rows, about the first finite sample.
class Tally {
 public:
  Tally(Index n_channels, Index parts)
      : n_missing(n_channels),
        n_infinite(n_channels),
        origin(Eigen::RowVectorXd::Zero(n_channels * parts)),
        sum(origin),
        movement(origin),
        parts_(parts) {}

  void add(const Eigen::MatrixXd& tile, Index first) {
    if (add_if_finite(tile)) return;
    for (Index t = 0; t < tile.rows(); ++t) {
      if (!add_if_finite(tile.row(t))) add_gap(tile.row(t), first + t);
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
  bool add_if_finite(const Eigen::Ref<const Eigen::MatrixXd, 0, Eigen::Stride<-1, -1>>& samples) {
    const Eigen::RowVectorXd about = count > 0 ? origin : Eigen::RowVectorXd(samples.row(0));
    const Eigen::MatrixXd shifted = samples.rowwise() - about;
    const Eigen::RowVectorXd moved = shifted.cwiseAbs().colwise().sum();
    if (!moved.allFinite()) return false;
    origin = about;
    movement += moved;
    sum += shifted.colwise().sum();
    count += samples.rows();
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
Survey<Scalar> survey(const BasicSampleSource<Scalar>& x, const ProgressCallback& progress) {
  constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  Execution execution(1, progress);
  Tally tally(x.n_channels(), kParts);
  const Index tile = std::max<Index>(kTileValues / x.n_channels(), 16);
  // About a megabyte, so that a block is still in the cache when it is added up.
  const Index length = read_length(x) / 16;
  for (Index first = 0; first < x.n_samples(); first += length) {
    const SampleBlock block = checked_read(x, first, std::min(length, x.n_samples() - first));
    for (Index t = 0; t < block.n_samples; t += tile) {
      tally.add(real_columns(slice(block, t, std::min(tile, block.n_samples - t))), first + t);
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

template Survey<double> survey(const SampleSource&, const ProgressCallback&);
template Survey<Complex> survey(const ComplexSampleSource&, const ProgressCallback&);

}  // namespace unbraid
