#include "screening/spans.hpp"

#include <algorithm>
#include <numeric>

#include "passes/memory_source.hpp"
#include "whitening/signal_space.hpp"

namespace unbraid {
namespace {

constexpr Index kFewestPerChannel = 50;
constexpr Index kRunLength = 1024;
constexpr Index kFewestSampled = 32 * kRunLength;
constexpr Index kSampledPerChannel = 300;

}  // namespace

Spans runs_of(const Eigen::ArrayX<bool>& marked, Index cell) {
  Spans runs;
  for (Index k = 0; k < marked.size(); ++k) {
    if (!marked(k)) continue;
    if (k == 0 || !marked(k - 1)) runs.push_back({k * cell, 0});
    runs.back().end = (k + 1) * cell;
  }
  return runs;
}

Spans merged(Spans spans, Index n_samples) {
  std::ranges::sort(spans, {}, &Span::first);
  Kept joined;
  Index reached = 0;
  for (const auto [first, end] : spans) {
    joined.add(std::max(first, reached), std::min(end, n_samples));
    reached = std::max(reached, end);
  }
  return joined.spans();
}

Spans complement(const Spans& spans, Index n_samples) {
  Kept rest;
  Index from = 0;
  for (const auto [first, end] : spans) {
    rest.add(from, first);
    from = end;
  }
  rest.add(from, n_samples);
  return rest.spans();
}

Spans intersection(const Spans& a, const Spans& b, Index n_samples) {
  Spans outside = complement(a, n_samples);
  outside.append_range(complement(b, n_samples));
  return complement(merged(std::move(outside), n_samples), n_samples);
}

Index length_of(const Spans& spans) {
  return std::ranges::fold_left(spans, Index{0},
                                [](Index sum, Span span) { return sum + span.end - span.first; });
}

bool is_long_enough(Index n_samples, const SampleStream& x) {
  return n_samples >= kFewestPerChannel * x.n_channels();
}

Index rank_of(const SampleStream& x, Execution& execution) {
  return x.is_complex() ? signal_space<Complex>(x, execution).rank()
                        : signal_space<double>(x, execution).rank();
}

SharedStream only(const SharedStream& x, const Spans& spans) {
  if (length_of(spans) == x->n_samples()) return x;
  Kept kept;
  for (const auto [first, end] : spans) kept.add(first, end);
  return abridged(x, std::move(kept));
}

SharedStream without(const SharedStream& x, const Spans& spans, Execution& execution) {
  const Spans rest = complement(spans, x->n_samples());
  if (spans.empty() || !is_long_enough(length_of(rest), *x)) return x;
  const SharedStream cut = only(x, rest);
  const Index rank = rank_of(*cut, execution);
  return rank == x->n_channels() || rank >= rank_of(*x, execution) ? cut : x;
}

Spans sampled_runs(const SampleStream& x) {
  const Index size = x.n_samples();
  const Index n_runs = std::max(kFewestSampled, kSampledPerChannel * x.n_channels()) / kRunLength;
  if (2 * size <= 3 * n_runs * kRunLength) return {{0, size}};
  Spans runs;
  for (Index k = 0; k < n_runs; ++k) {
    const Index first = k * (size - kRunLength) / (n_runs - 1);
    runs.push_back({first, first + kRunLength});
  }
  return runs;
}

Spans some_of(const Spans& stretches, const SampleStream& x) {
  const Index most = length_of(sampled_runs(x));
  Spans some;
  for (Index k = 0; k < std::ssize(stretches); k += length_of(stretches) / most + 1) {
    some.push_back({stretches[k].first, std::min(stretches[k].end, stretches[k].first + most)});
  }
  return some;
}

SharedStream in_memory(const SharedStream& x) {
  if (x->in_memory()) return x;
  std::vector<Index> every(x->n_samples());
  std::ranges::iota(every, 0);
  const SampleBlock block = x->gather(every);
  check_block(*x, block, x->n_samples());
  return timed(memory_source(block), *timeline_of(*x));
}

}  // namespace unbraid
