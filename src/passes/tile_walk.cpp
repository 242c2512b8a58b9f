#include "passes/tile_walk.hpp"

#include <algorithm>
#include <limits>

#include "kernels/layout.hpp"
#include "passes/sample_store.hpp"

namespace unbraid {
namespace {

using kernels::kStrip;
using kernels::Rows;

// Work between two polls of the progress callback, a thread.
constexpr double kFlopsPerWave = 4e9;
// Sums held for the chunks of one wave.
constexpr Index kSumsPerWave = Index{1} << 17;
// The most sums held for all threads together, unless two chunks' are more.
constexpr Index kSumsInAll = Index{1} << 26;
// Moving one value into a tile costs about as much as this many flops.
constexpr double kLoadFlops = 24;

Scratch& thread_scratch() {
  thread_local Scratch scratch;
  return scratch;
}

template <class Real>
void load(const SampleBlock& block, Index first, Index length, const double* centre,
          const double* scale, Rows<Real> out) {
  const auto& layout = kernels::active<kernels::LayoutKernels<Real>>();
  const Index parts = parts_of(block.type);
  const auto strided = [&]<class In>(const In* data) {
    return kernels::Strided<const In>{data + first * block.sample_stride * parts,
                                      block.sample_stride * parts, block.channel_stride * parts,
                                      parts};
  };
  if (holds_doubles(block.type)) {
    layout.load_double(strided(static_cast<const double*>(block.data)), length, centre, scale, out);
  } else {
    layout.load_float(strided(static_cast<const float*>(block.data)), length, centre, scale, out);
  }
}

template <class Real>
void clear(Rows<Real> rows, Index begin, Index end) {
  for (Index r = 0; begin < end && r < rows.count; ++r) {
    std::fill(rows.data + r * rows.stride + begin, rows.data + r * rows.stride + end, Real(0));
  }
}

template <class Real>
Rows<Real> shifted(Rows<Real> rows, Index samples) {
  return {rows.data + samples, rows.stride, rows.count};
}

}  // namespace

TileWalk::TileWalk(const Samples& samples, const PassShape& shape, SampleBlock companion,
                   Extent extent)
    : samples_(samples),
      shape_(shape),
      companion_(std::move(companion)),
      extent_(extent),
      stored_(samples.store_ ? std::max<Index>(samples.store_->size() - samples.store_first_, 0)
                             : 0),
      store_projection_(samples.store_projection_.cast<float>()) {
  const Index rows = samples.rows();
  const bool in_double = shape.in_double || samples.precise_;
  if (stored_ < samples.size()) {
    if (in_double) {
      double_projection_ = samples.projection_;
    } else {
      float_projection_ = samples.projection_.cast<float>();
    }
  }
  const Index widest = std::max({rows, samples.centre_.size(), rows_of(companion_)});
  zeros_.setZero(widest);
  ones_.setOnes(widest);

  const Index products = std::max(samples.projection_.size(), samples.store_projection_.size());
  flops_ = (shape.flops + 2.0 * static_cast<double>(products)) * (shape.in_double ? 2 : 1) +
           kLoadFlops * static_cast<double>(widest);

  // A few tiles must fit in the second cache, and a tile must repay reducing its sums.
  const Index floats = widest * (shape.in_double ? 2 : 1);
  tile_length_ = floats <= 48 ? 512 : floats <= 96 ? 384 : 256;
  tile_length_ = std::max(tile_length_, round_up(2 * shape.history, kStrip));
  if (shape.tile_length > 0) tile_length_ = shape.tile_length;

  // Chunks: enough to balance threads, yet each long enough to repay adding its sums.
  const double balanced = std::min(static_cast<double>(samples.size()) / 64, 1e8 / flops_);
  const double repaid = (1e5 + 800.0 * static_cast<double>(shape.n_sums)) / flops_;
  const double halved = static_cast<double>(samples.size() + 1) / 2;
  const auto wanted = static_cast<Index>(std::min(std::max(balanced, repaid), halved));
  chunk_length_ = round_up(std::max<Index>(wanted, 1), tile_length_);
}

Span TileWalk::stretch_of(Index t) const {
  const Index view_start = extent_.skip - extent_.first;
  if (shape_.history == 0) return {view_start, std::numeric_limits<Index>::max()};
  const Index origin = samples_.timeline_first_;
  const auto [first, end] = samples_.timeline_->stretch_of(origin + t);
  return {std::max(first - origin, view_start), end - origin};
}

template <class Real>
void TileWalk::load_source(Index first, Index length, Scratch& scratch, Rows<Real> out) const {
  const Eigen::VectorXd& centre = samples_.centre_;
  const Eigen::VectorXd& scale = samples_.scale_;
  const auto& [gains, rest, cell] = samples_.timeline_->levelling;
  const bool is_levelled = gains.size() > 0;
  load(block_, first - block_first_, length, (is_levelled ? rest : centre).data(), scale.data(),
       out);
  if (!is_levelled) return;
  Real* gain = scratch.take<Real>(length);
  for (Index t = 0; t < length; ++t) gain[t] = gains((samples_.timeline_first_ + first + t) / cell);
  for (Index r = 0; r < out.count; ++r) {
    const auto shift = static_cast<Real>(scale(r) * (rest(r) - centre(r)));
    Real* row = out.data + r * out.stride;
    for (Index t = 0; t < length; ++t) row[t] = gain[t] * row[t] + shift;
  }
}

template <class Real>
void TileWalk::from_source(Index first, Index length, Scratch& scratch, Rows<Real> out) const {
  const Index padded = round_up(length, kStrip);
  const auto project = [&]<class Work>(const RowMajor<Work>& matrix, Rows<Work> result) {
    const Rows<Work> raw = scratch.take_rows<Work>(matrix.cols(), padded);
    load_source(first, length, scratch, raw);
    clear(raw, length, padded);
    kernels::active<kernels::ProductKernels<Work>>().project(
        matrix.data(), {raw.data, kStrip, raw.stride, raw.count}, padded, result);
  };
  if (samples_.projection_.size() == 0) {
    load_source(first, length, scratch, out);
  } else if constexpr (std::is_same_v<Real, double>) {
    project(double_projection_, out);
  } else if (samples_.precise_) {
    const Rows<double> exact = scratch.take_rows<double>(out.count, padded);
    project(double_projection_, exact);
    kernels::active<kernels::LayoutKernels<float>>().load_double(
        {exact.data, 1, exact.stride, 1}, length, zeros_.data(), ones_.data(), out);
  } else {
    project(float_projection_, out);
  }
}

void TileWalk::from_store(Index first, Index length, Rows<float> out) const {
  const Index lead = (samples_.store_first_ + first) % kStrip;
  const Index start = samples_.store_first_ + first - lead;
  const Index padded = round_up(lead + length, kStrip);
  if (store_projection_.size() == 0) {
    samples_.store_->get(start, padded, shifted(out, -lead));
  } else {
    kernels::active<kernels::ProductKernels<float>>().project(
        store_projection_.data(), samples_.store_->from(start), padded, shifted(out, -lead));
  }
}

template <class Real>
Tile<Real> TileWalk::make_tile(Index first, Index length, Scratch& scratch) const {
  // Whole strips are written, so a row has a spare one at each end.
  const Index history = round_up(shape_.history, kStrip);
  const Index padded = round_up(length, kStrip);
  const Index own_rows = samples_.rows();
  const Index width = history + std::max(padded, tile_length_) + 2 * kStrip;
  const Rows<Real> all =
      shifted(scratch.take_rows<Real>(own_rows + rows_of(companion_), width), history + kStrip);
  const Rows<Real> own = {all.data, all.stride, own_rows};

  const Index earlier = std::min(history, first);
  const Index start = first - earlier;
  const Span stretch = stretch_of(first);
  if (first + length > stored_) {
    from_source(start, earlier + length, scratch, shifted(own, -earlier));
  } else if constexpr (std::is_same_v<Real, float>) {
    from_store(start, earlier + length, shifted(own, -earlier));
  } else {
    const Rows<float> held = shifted(scratch.take_rows<float>(own_rows, width), kStrip);
    from_store(start, earlier + length, held);
    kernels::active<kernels::LayoutKernels<double>>().load_float(
        {held.data, 1, held.stride, 1}, earlier + length, zeros_.data(), ones_.data(),
        shifted(own, -earlier));
  }
  if (all.count > own_rows) {
    const Rows<Real> extra = {all.data + own_rows * all.stride, all.stride, all.count - own_rows};
    load(companion_, first - extent_.skip, length, zeros_.data(), ones_.data(), extra);
    clear(extra, -history, 0);
  }
  clear(own, -history, -std::min(earlier, first - stretch.first));
  clear(all, length, padded);

  Real* weight = nullptr;
  if (const Eigen::VectorXd& weights = samples_.timeline_->weights; weights.size() > 0) {
    weight = scratch.take<Real>(history + padded) + history;
    std::copy_n(&weights(samples_.timeline_first_ + start), earlier + length, weight - earlier);
    std::fill(weight + length, weight + padded, Real(0));
  }
  return {.data = all.data,
          .stride = all.stride,
          .rows = all.count,
          .length = length,
          .padded = padded,
          .first = first - extent_.skip + extent_.first,
          .elapsed = first - stretch.first,
          .is_before_break = first + length == stretch.end,
          .weight = weight};
}

template <class Real>
Eigen::VectorXd TileWalk::run(const Visit<Real>& visit) {
  Execution& execution = samples_.execution();
  const Index size = samples_.size();
  const Index threads = execution.n_threads();
  const bool reads = stored_ < size;

  const double chunk_flops = flops_ * static_cast<double>(chunk_length_);
  Index wave = std::min(kSumsPerWave / std::max<Index>(shape_.n_sums, 1),
                        static_cast<Index>(kFlopsPerWave / chunk_flops));
  wave = std::min(std::max<Index>(wave, 1) * threads,
                  std::max<Index>(kSumsInAll / std::max<Index>(shape_.n_sums, 1), 2));
  if (reads && !samples_.source_->in_memory()) {
    wave = std::min(wave, std::max(read_length(*samples_.source_) / chunk_length_, threads));
  }
  wave = std::min(wave, (size - extent_.skip + chunk_length_ - 1) / chunk_length_);

  // Each chunk's sums have cache lines of their own.
  const Index spacing = round_up(shape_.n_sums, 8) + 8;
  Eigen::VectorXd partial(wave * spacing);
  Eigen::VectorXd total = Eigen::VectorXd::Zero(shape_.n_sums);
  for (Index begin = extent_.skip; begin < size; begin += wave * chunk_length_) {
    const Index end = std::min(begin + wave * chunk_length_, size);
    if (reads && end > stored_) {
      block_ = {};
      block_first_ = std::max<Index>(begin - round_up(shape_.history, kStrip), 0);
      block_ = checked_read(*samples_.source_, samples_.first_ + block_first_, end - block_first_);
    }
    const Index n_chunks = (end - begin + chunk_length_ - 1) / chunk_length_;
    // Chunks in work at one time lie far apart, or threads would both clear the same new page.
    const Index lanes = std::min(threads, n_chunks);
    const Index lane = (n_chunks + lanes - 1) / lanes;
    execution.for_each(lane * lanes, flops_ * static_cast<double>(end - begin), [&](Index task) {
      const Index chunk = task % lanes * lane + task / lanes;
      if (chunk >= n_chunks) return;
      Scratch& scratch = thread_scratch();
      double* sums = partial.data() + chunk * spacing;
      std::fill_n(sums, shape_.n_sums, 0.0);
      const Index chunk_end = std::min(begin + (chunk + 1) * chunk_length_, end);
      for (Index t = begin + chunk * chunk_length_; t < chunk_end;) {
        const Index length = std::min(tile_length_, std::min(chunk_end, stretch_of(t).end) - t);
        scratch.reset();
        visit(make_tile<Real>(t, length, scratch), scratch, sums);
        t += length;
      }
    });
    for (Index chunk = 0; chunk < n_chunks; ++chunk) {
      total += partial.segment(chunk * spacing, shape_.n_sums);
    }
    execution.poll();
  }
  return total;
}

template Eigen::VectorXd TileWalk::run(const Visit<float>&);
template Eigen::VectorXd TileWalk::run(const Visit<double>&);

Eigen::VectorXd TileWalk::sums(const Samples& samples, const Pass& pass,
                               const SampleBlock& companion, Extent extent) {
  const PassShape shape = pass.shape();
  const auto add = [&](const auto& tile, Scratch& scratch, double* sums) {
    pass.add(tile, scratch, sums);
  };
  TileWalk walk(samples, shape, companion, extent);
  return shape.in_double ? walk.run<double>(add) : walk.run<float>(add);
}

}  // namespace unbraid
