#include "screening/loud_stretches.hpp"

#include <algorithm>
#include <cmath>

#include "screening/level.hpp"

namespace unbraid {
namespace {

// Times the usual power: for one sample, and for the mean of those within kReach.
constexpr double kLoudSample = 6;
// Where there is memory, each break also costs the filters and frames that would span it.
constexpr double kWorthABreak = 25;
constexpr double kLoudStretch = 3;
constexpr Index kReach = 8;
// A stretch rises and dies away over about this many samples more.
constexpr Index kMargin = 32;
// Of the events named, this share may be chance.
constexpr double kFalseShare = 0.05;

/// The least evidence of a cell that counts, by Benjamini and Hochberg's rule: the more events
/// there are, the less it costs to name the place of one.
double least_evidence(const Eigen::ArrayXd& evidence, Index n_samples) {
  const double alone = static_cast<double>(n_samples) / kFalseShare;
  std::vector<double> ranked;
  std::ranges::copy_if(evidence, std::back_inserter(ranked),
                       [&](double value) { return value > 1; });
  std::ranges::sort(ranked, std::greater{});
  Index count = std::ssize(ranked);
  // Where events are many, a few more that are chance do no harm.
  const auto needed = [&](Index k) {
    return alone / static_cast<double>(k * std::min<Index>(k, 20));
  };
  while (count > 1 && ranked[count - 1] < needed(count)) --count;
  return needed(std::max<Index>(count, 1));
}

Spans loud_spans(const Loudness& cells, Index n_samples, bool in_order, bool has_memory,
                 Loud wanted) {
  const Eigen::ArrayXd per_sample = usual_power(cells, in_order);
  const Eigen::ArrayXd usual = per_sample * cells.counts;
  const double least = !in_order ? kFarPower : has_memory ? kWorthABreak : kLoudSample;
  Eigen::ArrayX<bool> marked = cells.power - usual > (least - 1) * per_sample;
  if (wanted == Loud::foreign) {
    const double needed = in_order ? least_evidence(cells.evidence, n_samples) : HUGE_VAL;
    marked =
        cells.far > 0 || (cells.evidence >= needed &&
                          (marked || Eigen::ArrayX<bool>::Constant(marked.size(), !has_memory)));
  }
  Spans spans = runs_of(marked, cells.cell);
  if (!in_order) return spans;
  const Eigen::ArrayXd smooth = mean_power(cells.power, cells, kReach);
  // Clipped, so that one sample does not make a stretch.
  const Eigen::ArrayXd rise =
      (usual > 0).select(cells.power / usual, 0).min(kLoudSample) * cells.counts;
  for (const auto [first, end] : runs_of(mean_power(rise, cells, kReach) > kLoudStretch, 1)) {
    const double excess = cells.excess.segment(first, end - first).sum();
    if (wanted == Loud::all || excess > std::log(static_cast<double>(n_samples) / kFalseShare)) {
      // One that fades goes on unseen for as long again as it took to fall from a tenth of its
      // peak.
      const Eigen::ArrayXd power = smooth.segment(first, end - first);
      const Spans strong = runs_of(10 * power >= power.maxCoeff(), 1);
      const Index rising = strong.empty() ? 0 : strong.front().first;
      const Index falling = strong.empty() ? 0 : power.size() - strong.back().end;
      spans.push_back(
          {(first - rising) * cells.cell - kMargin, (end + falling) * cells.cell + kMargin});
    }
  }
  return spans;
}

}  // namespace

template <class Scalar>
LoudStretches loud_stretches(const SharedStream& x, const Gauge<Scalar>& gauge, Loud wanted) {
  const Index size = x->n_samples();
  const bool has_memory = gauge.taps().size() > 1;
  const Loudness plain = gauge.loudness(*x, false);
  LoudStretches found{merged(loud_spans(plain, size, gauge.in_order(), has_memory, wanted), size),
                      static_cast<Index>(plain.far.sum())};
  if (!has_memory) return found;

  // Drift and hum can hide what their filter shows. It must not smear what is found already.
  Timeline timeline = *timeline_of(*x);
  for (const auto [first, end] : found.spans) timeline.breaks.push_back(end);
  std::ranges::sort(timeline.breaks);
  timeline.breaks.erase(std::ranges::unique(timeline.breaks).begin(), timeline.breaks.end());
  found.spans.append_range(
      loud_spans(gauge.loudness(*timed(x, std::move(timeline)), true), size, true, true, wanted));
  found.spans = merged(std::move(found.spans), size);
  return found;
}

template LoudStretches loud_stretches(const SharedStream&, const Gauge<double>&, Loud);
template LoudStretches loud_stretches(const SharedStream&, const Gauge<Complex>&, Loud);

}  // namespace unbraid
