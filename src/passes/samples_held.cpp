// The views of samples that are held in memory: the cache and subsamples.
#include <random>

#include "passes/abridged.hpp"
#include "passes/memory_source.hpp"
#include "passes/sample_store.hpp"
#include "passes/samples.hpp"
#include "passes/tile_walk.hpp"

namespace unbraid {
namespace {

using kernels::kStrip;

constexpr Index kLargestCache = Index{256} << 20;
// About what a fit needs besides. From this size on, the cache of data in memory leaves out as much
// and an eighth more, so that the whole fit stays within one float32 copy of the data.
constexpr Index kWorkingMemory = Index{8} << 20;
// Raw samples are wider than held ones, so a subsample is fetched a batch at a time.
constexpr Index kBatch = 2048;
// Picking one value from memory costs about as much as this many flops.
constexpr double kPickFlops = 60;

/// Writes `samples` into `store` from `first`, a multiple of kStrip.
void fill(const SampleStore& store, Index first, const Samples& samples) {
  TileWalk(samples, {.flops = 24.0 * static_cast<double>(store.rows())})
      .run<float>([&](const Tile<float>& tile, Scratch&, double*) {
        store.put(tile.view(), first + tile.first, tile.padded);
      });
}

std::vector<Index> stratified_positions(Index size, Index count, Index run_length,
                                        std::uint64_t seed) {
  run_length = std::clamp<Index>(run_length, 1, count);
  const Index n_runs = count / run_length;
  const Index part = size / n_runs;
  const Index longer_parts = size % n_runs;
  std::mt19937_64 random(seed);
  std::vector<Index> positions;
  positions.reserve(n_runs * run_length);
  // Bresenham's rule spreads the remainder over the parts.
  for (Index run = 0, begin = 0, remainder = 0; run < n_runs; ++run) {
    remainder += longer_parts;
    const Index length = part + (remainder >= n_runs ? 1 : 0);
    if (remainder >= n_runs) remainder -= n_runs;
    const auto places = static_cast<std::uint64_t>(length - run_length + 1);
    const Index start = begin + static_cast<Index>(random() % places);
    for (Index t = 0; t < run_length; ++t) positions.push_back(start + t);
    begin += length;
  }
  return positions;
}

/// One sample from each equal part of the total weight.
std::vector<Index> weighted_positions(const Eigen::VectorXd& weights, Index count,
                                      std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Index> positions(count);
  const double part = weights.sum() / static_cast<double>(count);
  double passed = weights(0);
  for (Index k = 0, t = 0; k < count; ++k) {
    const double place = part * (static_cast<double>(k) + std::ldexp(random() >> 11, -53));
    while (passed < place && t + 1 < weights.size()) passed += weights(++t);
    positions[k] = t;
  }
  return positions;
}

}  // namespace

Samples::Samples(const SignalRows& signals, bool is_complex, Execution& execution,
                 Timeline timeline)
    : execution_(&execution),
      is_complex_(is_complex),
      count_(signals.cols()),
      timeline_(std::make_shared<Timeline>(std::move(timeline))),
      store_(std::make_shared<SampleStore>(signals.rows(), signals.cols())) {
  const MemorySource<double> source(
      {signals.data(), SampleType::float32, count_, signals.rows(), 1, count_});
  fill(*store_, 0, Samples(source, execution));
}

Samples Samples::cached() const {
  const Index bytes = count_ * rows() * static_cast<Index>(sizeof(float));
  if (store_ || source_->is_remote() || bytes > kLargestCache) return *this;
  const bool partial = source_->in_memory() && bytes >= kWorkingMemory;
  const Index room = (bytes / 8 * 7 - kWorkingMemory) / (bytes / count_);
  if (partial && room < count_ / 8) return *this;
  const Index held = partial ? room / kStrip * kStrip : count_;
  Samples view = *this;
  view.store_ = std::make_shared<SampleStore>(rows(), held);
  view.store_first_ = 0;
  fill(*view.store_, 0, slice(0, held));
  if (!partial) {
    view.source_ = nullptr;
    view.projection_.resize(0, 0);
  }
  return view;
}

Samples Samples::subsample(Index count, std::uint64_t seed, Index run_length) const {
  if (count >= count_) {
    if (source_ == nullptr) return *this;
    Samples view = *this;
    view.source_ = nullptr;
    view.projection_.resize(0, 0);
    view.store_ = std::make_shared<SampleStore>(rows(), count_);
    view.store_first_ = 0;
    view.store_projection_.resize(0, 0);
    fill(*view.store_, 0, *this);
    return view;
  }
  if (run_length == 1 && timeline_->weights.size() > 0) {
    return picked(
        weighted_positions(timeline_->weights.segment(timeline_first_, count_), count, seed));
  }
  const std::vector<Index> positions = stratified_positions(count_, count, run_length, seed);
  Samples view = picked(positions);
  if (run_length > 1) {
    Kept runs;
    for (const Index t : positions) runs.add(timeline_first_ + t, timeline_first_ + t + 1);
    view.timeline_ = std::make_shared<Timeline>(timeline_->within(runs.spans()));
  }
  return view;
}

Samples Samples::picked(std::vector<Index> positions) const {
  Samples view = *this;
  view.source_ = nullptr;
  view.projection_.resize(0, 0);
  view.store_first_ = 0;
  view.timeline_ = std::make_shared<Timeline>();
  view.timeline_first_ = 0;
  view.count_ = std::ssize(positions);
  const Index n_batches = (view.count_ + kBatch - 1) / kBatch;
  const double copy_flops = kPickFlops * static_cast<double>(view.count_ * rows());
  if (source_ == nullptr) {
    view.store_ = std::make_shared<SampleStore>(store_->rows(), view.count_);
    execution_->for_each(n_batches, copy_flops, [&](Index batch) {
      for (Index t = batch * kBatch; t < std::min((batch + 1) * kBatch, view.count_); ++t) {
        const float* from = &store_->at(0, store_first_ + positions[t]);
        float* to = &view.store_->at(0, t);
        for (Index r = 0; r < store_->rows(); ++r) to[r * kStrip] = from[r * kStrip];
      }
    });
    return view;
  }

  view.store_ = std::make_shared<SampleStore>(rows(), view.count_);
  view.store_projection_.resize(0, 0);
  for (Index& position : positions) position += first_;
  const auto fetch = [&](const SampleStream& from, Index first, Index most, Execution& execution) {
    const Index length = std::min(most, view.count_ - first);
    const SampleBlock block = from.gather(std::span(positions).subspan(first, length));
    check_block(from, block, length);
    const auto gathered = memory_source(block);
    Samples batch = slice(-first_, length);
    batch.store_.reset();
    batch.source_ = gathered.get();
    batch.execution_ = &execution;
    const auto& [gains, rest, cell] = timeline_->levelling;
    Levelling own{Eigen::VectorXf(gains.size() > 0 ? length : 0), rest};
    for (Index t = 0; t < own.gains.size(); ++t) own.gains(t) = gains(positions[first + t] / cell);
    batch.timeline_ = std::make_shared<Timeline>(Timeline{.levelling = std::move(own)});
    batch.timeline_first_ = 0;
    fill(*view.store_, first, batch);
  };
  if (source_->in_memory()) {
    // Only this thread may call the source, so the others pick from its block.
    const auto whole = memory_source(checked_read(*source_, 0, first_ + count_));
    execution_->for_each(n_batches, copy_flops, [&](Index batch) {
      Execution alone(1);
      fetch(*whole, batch * kBatch, kBatch, alone);
    });
    return view;
  }
  const Index batch = source_->is_remote() ? view.count_ : round_up(read_length(*source_), kStrip);
  for (Index first = 0; first < view.count_; first += batch)
    fetch(*source_, first, batch, *execution_);
  return view;
}

}  // namespace unbraid
