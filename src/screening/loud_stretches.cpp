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
// Fewer that are not far do no harm, and are what heavy tails give by coincidence.
constexpr Index kFewestEvents = 10;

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
  return count < kFewestEvents ? HUGE_VAL : needed(count);
}

void add_loud(const Loudness& cells, Index n_samples, bool in_order, bool has_memory,
              LoudStretches& found) {
  const Eigen::ArrayXd per_sample = usual_power(cells, in_order);
  const Eigen::ArrayXd usual = per_sample * cells.counts;
  const double least = !in_order ? kFarPower : has_memory ? kWorthABreak : kLoudSample;
  const Eigen::ArrayX<bool> is_loud = cells.power - usual > (least - 1) * per_sample;
  const Eigen::ArrayX<bool> is_far = cells.power > kFarPower * usual;
  Eigen::ArrayX<bool> is_foreign = cells.evidence >= least_evidence(cells.evidence, n_samples);
  if (has_memory || !in_order) is_foreign = is_foreign && is_loud;
  found.spans.append_range(runs_of(is_foreign || cells.far > 0, cells.cell));
  found.suspects.append_range(runs_of(is_far, cells.cell));
  found.every.append_range(runs_of(is_loud, cells.cell));

  const Eigen::ArrayXd smooth = mean_power(cells.power, cells, kReach);
  // Clipped, so that one sample does not make a stretch.
  const Eigen::ArrayXd rise =
      (usual > 0).select(cells.power / usual, 0).min(kLoudSample) * cells.counts;
  for (const auto [first, end] :
       in_order ? runs_of(mean_power(rise, cells, kReach) > kLoudStretch, 1) : Spans{}) {
    // One that fades goes on unseen for as long again as it took to fall from a tenth of its peak.
    const Eigen::ArrayXd power = smooth.segment(first, end - first);
    const Spans strong = runs_of(10 * power >= power.maxCoeff(), 1);
    const Index rising = strong.empty() ? 0 : strong.front().first;
    const Index falling = strong.empty() ? 0 : power.size() - strong.back().end;
    const Span stretch{(first - rising) * cells.cell - kMargin,
                       (end + falling) * cells.cell + kMargin};
    found.every.push_back(stretch);
    if (is_far.segment(first, end - first).any()) found.suspects.push_back(stretch);
    if (cells.excess.segment(first, end - first).sum() >
        std::log(static_cast<double>(n_samples) / kFalseShare))
      found.spans.push_back(stretch);
  }
  found.suspects.append_range(found.spans);
  for (Spans* spans : {&found.spans, &found.suspects, &found.every})
    *spans = merged(std::move(*spans), n_samples);
}

}  // namespace

template <class Scalar>
LoudStretches loud_stretches(const SharedStream& x, const Gauge<Scalar>& gauge) {
  const Index size = x->n_samples();
  const bool has_memory = gauge.taps().size() > 1;
  const Loudness plain = gauge.loudness(*x, false);
  LoudStretches found{{}, static_cast<Index>(plain.far.sum())};
  add_loud(plain, size, gauge.in_order(), has_memory, found);
  if (!has_memory) return found;

  // Drift and hum can hide what their filter shows. It must not smear what is found already.
  Timeline timeline = *timeline_of(*x);
  for (const auto [first, end] : found.spans) timeline.breaks.push_back(end);
  std::ranges::sort(timeline.breaks);
  timeline.breaks.erase(std::ranges::unique(timeline.breaks).begin(), timeline.breaks.end());
  add_loud(gauge.loudness(*timed(x, std::move(timeline)), true), size, true, true, found);
  return found;
}

template LoudStretches loud_stretches(const SharedStream&, const Gauge<double>&);
template LoudStretches loud_stretches(const SharedStream&, const Gauge<Complex>&);

}  // namespace unbraid
