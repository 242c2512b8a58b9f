#include "passes/sums/innovation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/filters.hpp"
#include "kernels/row_products.hpp"
#include "passes/blocks.hpp"

namespace unbraid {
namespace {

using kernels::kStrip;
using kernels::Rows;

// The window falls to exp(−kDecay) at its far end.
constexpr double kDecay = 3;

const kernels::FilterKernels& filters() { return kernels::active<kernels::FilterKernels>(); }
const kernels::RowProductKernels& products() {
  return kernels::active<kernels::RowProductKernels>();
}

template <class Real>
Real* row(Rows<Real> rows, Index r) {
  return rows.data + r * rows.stride;
}

/// Σ_{k < 4^depth} (λz)^k is the product over s of Σ_{k < 4} (λz)^(k · 4^s), so a window of 256
/// costs 16 taps. Unlike a running sum, it stays exact after a sample far louder than the rest.
std::vector<std::array<float, 4>> window_stages(int depth) {
  std::vector<std::array<float, 4>> stages;
  for (int s = 0; s < depth; ++s) {
    const auto ratio = static_cast<float>(std::exp(-kDecay * std::pow(4.0, s - depth)));
    const float first = 1 / ((1 + ratio) * (1 + ratio * ratio));
    stages.push_back({first, first * ratio, first * ratio * ratio, first * ratio * ratio * ratio});
  }
  return stages;
}

}  // namespace

InnovationFilters::InnovationFilters(const std::vector<Dynamics>& sources, Index skipped,
                                     bool is_complex)
    : parts_(is_complex ? 2 : 1), skipped_(skipped), history_(round_up(skipped, kStrip)) {
  for (const auto& [taps, depth, floor] : sources) {
    const Index n_taps = taps.size();
    Source source{SignalFilter(taps), window_stages(depth), static_cast<float>(floor),
                  depth == 0 ? 0 : round_up(Index{1} << (2 * depth), kStrip)};
    history_ = std::max(history_, source.reach + round_up(n_taps - 1, kStrip));
    sources_.push_back(std::move(source));
  }
}

double InnovationFilters::flops() const {
  Index flops = 0;
  for (const Source& source : sources_) {
    flops += 8 * parts_ * parts_ * source.filter.n_taps() + 60 * std::ssize(source.stages) + 60;
  }
  return static_cast<double>(flops);
}

Rows<float> InnovationFilters::take_rows(Index count, const Tile<float>& tile,
                                         Scratch& scratch) const {
  const Rows<float> rows = scratch.take_rows<float>(count, 3 * history_ + tile.padded);
  std::fill_n(rows.data, count * rows.stride, 0.0F);
  return {rows.data + 2 * history_, rows.stride, count};
}

InnovationFilters::Work InnovationFilters::prepare(const Tile<float>& tile,
                                                   Scratch& scratch) const {
  const Rows<float> singles = take_rows(4, tile, scratch);
  const Work work{.first = std::clamp<Index>(skipped_ - tile.elapsed, 0, tile.length),
                  .weight = row(singles, 0),
                  .error = take_rows(parts_, tile, scratch),
                  .innovation = take_rows(parts_, tile, scratch),
                  .gain = row(singles, 1),
                  .stage = row(singles, 2),
                  .next_stage = row(singles, 3)};
  for (Index t = work.first; t < tile.length; ++t) {
    work.weight[t] = tile.weight != nullptr ? tile.weight[t] : 1;
  }
  return work;
}

// Windows `work.stage` on [−reach, end). Forwards, the result holds from −1 on.
const float* InnovationFilters::apply_window(const Source& source, const Work& work,
                                             Index direction, Index end) {
  float* in = work.stage;
  float* out = work.next_stage;
  Index spacing = direction;
  for (const std::array<float, 4>& stage : source.stages) {
    filters().filter({stage.data(), 4, spacing}, in - source.reach, source.reach + end,
                     out - source.reach);
    std::swap(in, out);
    spacing *= 4;
  }
  return in;
}

double InnovationFilters::forward(const Tile<float>& tile, Index source, const Work& work) const {
  const Source& own = sources_[source];
  const Index begin = -own.reach;
  const Index known = std::clamp(skipped_ - tile.elapsed, begin, tile.length);
  const Rows<float> error = own.stages.empty() ? work.innovation : work.error;
  own.filter.apply({tile.row(source * parts_), tile.stride, parts_}, begin, tile.padded, error);
  for (Index part = 0; part < parts_; ++part) {
    std::fill(row(error, part) + begin, row(error, part) + known, 0.0F);
    std::fill(row(error, part) + tile.length, row(error, part) + tile.padded, 0.0F);
  }
  if (own.stages.empty()) {
    std::fill(work.gain + work.first, work.gain + tile.length, 1.0F);
    return 0;
  }

  // The unknown past is taken to have the average power.
  std::fill(work.stage + begin, work.stage + known, 1.0F);
  std::fill(work.stage + known, work.stage + tile.padded, 0.0F);
  for (Index part = 0; part < parts_; ++part) {
    const float* past = row(error, part) + begin;
    products().add_product(past, past, tile.padded - begin, work.stage + begin);
  }
  const float* power = apply_window(own, work, 1, tile.padded);
  const double log_gain =
      filters().gains(power - 1, own.floor, work.weight, tile.padded, work.gain);
  for (Index part = 0; part < parts_; ++part) {
    products().multiply(row(error, part), work.gain, tile.padded, row(work.innovation, part));
  }
  return -static_cast<double>(parts_) * log_gain;
}

// ∂loss/∂e(t) = ψ(u(t)) / √v(t) + e(t) Σ_{k ≥ 1} w(k) [(parts − ψ · u) / v](t + k).
void InnovationFilters::backward(const Tile<float>& tile, Index source, const Work& work,
                                 Rows<float> score, Rows<float> slope) const {
  const Source& own = sources_[source];
  for (Index part = 0; part < parts_; ++part) {
    std::fill(row(score, part) - history_, row(score, part) + work.first, 0.0F);
    std::fill(row(score, part) + tile.length, row(score, part) + tile.padded, 0.0F);
  }
  if (!own.stages.empty()) {
    std::fill(work.stage - own.reach, work.stage + tile.padded, 0.0F);
    // ψ carries its weight, and this gives `parts` the same.
    for (Index t = 0; tile.weight != nullptr && t < tile.length; ++t) {
      work.stage[t] = static_cast<float>(parts_) * (1 - work.weight[t]);
    }
    for (Index part = 0; part < parts_; ++part) {
      products().add_product(row(score, part), row(work.innovation, part), tile.padded, work.stage);
    }
    filters().variance_slopes(work.gain, static_cast<float>(parts_), tile.padded, work.stage);
    const float* later = apply_window(own, work, -1, tile.padded) + 1;
    for (Index part = 0; part < parts_; ++part) {
      products().multiply(row(score, part), work.gain, tile.padded, row(score, part));
      products().add_product(row(work.error, part) - own.reach, later - own.reach,
                             own.reach + tile.padded, row(score, part) - own.reach);
    }
  }
  own.filter.apply_adjoint(read_only(score), -history_, tile.padded, slope);
}

}  // namespace unbraid
