#include "passes/abridged.hpp"

#include <algorithm>

#include "passes/memory_source.hpp"
#include "passes/remote.hpp"

namespace unbraid {
namespace {

class Abridged final : public SampleStream {
 public:
  Abridged(SharedStream whole, Kept kept, Timeline timeline)
      : whole_(std::move(whole)),
        kept_(std::move(kept)),
        timeline_(std::make_shared<Timeline>(std::move(timeline))) {}

  [[nodiscard]] const SampleStream& whole() const { return *whole_; }
  [[nodiscard]] const Kept& kept() const { return kept_; }
  [[nodiscard]] std::shared_ptr<const Timeline> timeline() const { return timeline_; }

  [[nodiscard]] Index n_samples() const override { return kept_.size(); }
  [[nodiscard]] Index n_channels() const override { return whole_->n_channels(); }
  [[nodiscard]] bool is_complex() const override { return whole_->is_complex(); }
  [[nodiscard]] bool is_remote() const override { return whole_->is_remote(); }
  [[nodiscard]] bool in_memory() const override {
    return kept_.spans().size() == 1 && whole_->in_memory();
  }

  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    if (count == 0 || span(first, count) == count) {
      return whole_->read(kept_.sample_at(first), count);
    }
    return whole_->gather(kept_.samples_from(first, count));
  }

  [[nodiscard]] SampleBlock gather(std::span<const Index> positions) const override {
    std::vector<Index> samples(positions.size());
    std::ranges::transform(positions, samples.begin(), [&](Index t) { return kept_.sample_at(t); });
    return whole_->gather(samples);
  }

  [[nodiscard]] std::vector<double> reduce(const RemotePass& pass) const override {
    if (kept_.size() == whole_->n_samples()) return whole_->reduce(pass);
    RemotePass wide{Recipe::after_cuts(kept_, pass.recipe), kept_.sample_at(pass.first),
                    span(pass.first, pass.count), pass.history};
    if (pass.companion.n_channels > 0) {
      // The workers cut the companion like the chunks, so it needs a sample for each of theirs.
      std::vector<Index> positions(wide.count);
      for (Index t = 0; t < wide.count; ++t) {
        positions[t] = kept_.position_of(wide.first + t) - pass.first;
      }
      wide.companion = memory_source(pass.companion)->gather(positions);
    }
    return whole_->reduce(wide);
  }

 private:
  /// How many samples of the whole these positions are spread over.
  [[nodiscard]] Index span(Index first, Index count) const {
    return kept_.sample_at(first + count - 1) + 1 - kept_.sample_at(first);
  }

  SharedStream whole_;
  Kept kept_;
  std::shared_ptr<const Timeline> timeline_;
};

/// The spans of the caller's data that these ascending spans of `x` hold.
std::vector<Span> original_spans(const SampleStream& x, std::vector<Span> spans) {
  const auto* cut = dynamic_cast<const Abridged*>(&x);
  if (cut == nullptr) return spans;
  std::vector<Span> wider;
  auto piece = cut->kept().spans().begin();
  for (const auto [first, end] : spans) {
    const Index last = cut->kept().sample_at(end - 1);
    for (Index from = cut->kept().sample_at(first); from <= last; from = wider.back().end) {
      while (piece->end <= from) ++piece;
      wider.push_back({std::max(from, piece->first), std::min(last + 1, piece->end)});
    }
  }
  return original_spans(cut->whole(), std::move(wider));
}

}  // namespace

void Kept::add(Index first, Index end) {
  if (end <= first) return;
  if (spans_.empty() || spans_.back().end < first) {
    spans_.push_back({first, end});
    positions_.push_back(size());
  }
  spans_.back().end = end;
  positions_.back() += end - first;
}

Index Kept::span_at(Index position) const {
  return std::upper_bound(positions_.begin(), positions_.end() - 1, position) - positions_.begin() -
         1;
}

Index Kept::position_of(Index sample) const {
  const Index k = std::ranges::upper_bound(spans_, sample, {}, &Span::first) - spans_.begin() - 1;
  return k < 0 ? 0 : std::min(positions_[k] + sample - spans_[k].first, positions_[k + 1]);
}

Index Kept::sample_at(Index position) const {
  const Index k = span_at(position);
  return spans_[k].first + position - positions_[k];
}

std::vector<Index> Kept::samples_from(Index first, Index count) const {
  std::vector<Index> samples(count);
  for (Index i = 0, k = span_at(first); i < count; ++i) {
    if (first + i == positions_[k + 1]) ++k;
    samples[i] = spans_[k].first + first + i - positions_[k];
  }
  return samples;
}

SharedStream abridged(SharedStream whole, Kept kept) {
  const auto all = timeline_of(*whole);
  Timeline timeline = all->within(kept.spans());
  if (const auto& [gains, rest, cell] = all->levelling; gains.size() > 0) {
    std::vector<Index> cells = kept.samples_from(0, kept.size());
    for (Index& sample : cells) sample /= cell;
    timeline.levelling = {gains(cells), rest};
  }
  return std::make_shared<Abridged>(std::move(whole), std::move(kept), std::move(timeline));
}

SharedStream timed(SharedStream whole, Timeline timeline) {
  Kept all;
  all.add(0, whole->n_samples());
  return std::make_shared<Abridged>(std::move(whole), std::move(all), std::move(timeline));
}

std::shared_ptr<const Timeline> timeline_of(const SampleStream& x) {
  const auto* cut = dynamic_cast<const Abridged*>(&x);
  return cut != nullptr ? cut->timeline() : std::make_shared<Timeline>();
}

Index original_sample(const SampleStream& x, Index position) {
  return original_spans(x, {{position, position + 1}}).front().first;
}

std::vector<Span> missing_spans(const SampleStream& x) {
  const SampleStream* original = &x;
  while (const auto* cut = dynamic_cast<const Abridged*>(original)) original = &cut->whole();
  const Index n_samples = original->n_samples();
  std::vector<Span> present = original_spans(x, {{0, x.n_samples()}});
  present.push_back({n_samples, n_samples});
  std::vector<Span> missing;
  Index from = 0;
  for (const auto [first, end] : present) {
    if (first > from) missing.push_back({from, first});
    from = end;
  }
  return missing;
}

}  // namespace unbraid
