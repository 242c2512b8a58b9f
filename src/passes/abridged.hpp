// A recording with stretches cut out of it, and with its timeline.
#pragma once

#include <memory>
#include <unbraid/sample_source.hpp>
#include <vector>

#include "passes/timeline.hpp"

namespace unbraid {

/// Which samples are kept. A sample's position is the number of kept ones before it.
class Kept {
 public:
  auto fields(this auto& self) { return std::tie(self.spans_, self.positions_); }

  /// Keeps the samples [first, end), which lie after all kept so far.
  void add(Index first, Index end);

  [[nodiscard]] Index size() const { return positions_.back(); }
  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  [[nodiscard]] Index position_of(Index sample) const;
  [[nodiscard]] Index sample_at(Index position) const;
  /// The samples at `count` positions from `first` on.
  [[nodiscard]] std::vector<Index> samples_from(Index first, Index count) const;

 private:
  [[nodiscard]] Index span_at(Index position) const;

  std::vector<Span> spans_;
  /// Of each span's first sample. A last position ends the last span.
  std::vector<Index> positions_ = {0};
};

using SharedStream = std::shared_ptr<const SampleStream>;

/// `x` must outlive the result.
inline SharedStream borrowed(const SampleStream& x) { return {std::shared_ptr<void>(), &x}; }

/// The kept samples of `whole`, with a break at each cut. Where that is remote, the cuts are made
/// where the chunks lie. Levelled samples get a gain each, so keep those few.
SharedStream abridged(SharedStream whole, Kept kept);

/// `whole` with this timeline in place of its own. Every pass over it follows the timeline; `read`
/// and `gather` give the values as they were recorded.
SharedStream timed(SharedStream whole, Timeline timeline);

/// Of any source, and never null.
std::shared_ptr<const Timeline> timeline_of(const SampleStream& x);

/// Where sample `position` of `x` lies in the caller's data.
Index original_sample(const SampleStream& x, Index position);

/// The stretches of the caller's data that `x` lacks.
std::vector<Span> missing_spans(const SampleStream& x);

}  // namespace unbraid
