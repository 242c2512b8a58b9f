// Sets of samples as ascending spans that do not touch, and recordings without them.
#pragma once

#include "passes/abridged.hpp"
#include "runtime/execution.hpp"

namespace unbraid {

using Spans = std::vector<Span>;

/// The runs of marked cells, of `cell` samples each.
Spans runs_of(const Eigen::ArrayX<bool>& marked, Index cell);
/// The union, within the first `n_samples`, of spans in any order.
Spans merged(Spans spans, Index n_samples);
Spans complement(const Spans& spans, Index n_samples);
Spans intersection(const Spans& a, const Spans& b, Index n_samples);
Index length_of(const Spans& spans);

/// Whether that many samples can stand for a recording of these channels.
bool is_long_enough(Index n_samples, const SampleStream& x);

/// How many independent channels `x` has.
Index rank_of(const SampleStream& x, Execution& execution);

/// These spans of `x`, with a break at each join.
SharedStream only(const SharedStream& x, const Spans& spans);

/// `x` less these spans; or `x` itself, where the rest would be too short or of lower rank.
SharedStream without(const SharedStream& x, const Spans& spans, Execution& execution);

/// Runs spread over `x` that are few enough to hold; all of it, if it is short.
Spans sampled_runs(const SampleStream& x);

/// Evenly many of `stretches`, with about as many samples as the sampled runs of `x`.
Spans some_of(const Spans& stretches, const SampleStream& x);

/// The same samples and timeline, in memory.
SharedStream in_memory(const SharedStream& x);

}  // namespace unbraid
