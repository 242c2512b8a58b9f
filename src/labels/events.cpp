#include "labels/events.hpp"

#include <algorithm>

namespace unbraid::labels {
namespace {

// Times are in seconds.
/// A mean of this reach keeps a blink, and damps what lies above 10 Hz.
constexpr double kBlinkSmoothing = 0.05;
constexpr double kBlinkReach = 0.35;
/// A slope over less would be mostly noise.
constexpr double kSlopeSpan = 0.02;
/// An event stands this many deviations out of the background.
constexpr double kPulseHeight = 3;
constexpr double kStepHeight = 4;
constexpr double kStepReach = 0.3;
/// A QRS complex is what a mean of this reach removes.
constexpr double kQrsReach = 0.06;
/// 200 and 35 beats a minute.
constexpr double kShortestInterval = 0.3;
constexpr double kLongestInterval = 1.7;
/// From one beat to the next, with breathing.
constexpr double kIntervalChange = 0.15;

/// The deviation of Gaussian noise with the same median size, which events hardly raise.
double background(const Series& x) { return 1.48 * median(x.abs()); }

/// The samples above `height` that are the highest within `reach`.
std::vector<Index> peaks(const Series& x, double height, Index reach) {
  std::vector<Index> found;
  for (Index t = 1; t + 1 < x.size(); ++t) {
    if (x[t] <= height || x[t] <= x[t - 1] || x[t] < x[t + 1]) continue;
    const Index first = std::max<Index>(t - reach, 0);
    const Index stop = std::min(t + reach + 1, x.size());
    if (x[t] >= x.segment(first, stop - first).maxCoeff()) found.push_back(t);
  }
  return found;
}

Stretches::const_iterator piece_at(const Excerpt& excerpt, Index t) {
  return std::ranges::upper_bound(excerpt.pieces, t, {}, &Span::end);
}

/// A column for each time: `x` from `before` it to `after` it, and zero beyond its piece.
Eigen::MatrixXd cut_around(const Excerpt& excerpt, const Series& x, const std::vector<Index>& times,
                           Index before, Index after) {
  Eigen::MatrixXd cuts = Eigen::MatrixXd::Zero(before + after + 1, std::ssize(times));
  for (Index i = 0; i < cuts.cols(); ++i) {
    const Index t = times[i];
    const auto piece = piece_at(excerpt, t);
    const Index first = std::max(t - before, piece->first);
    const Index count = std::min(t + after + 1, piece->end) - first;
    cuts.col(i).segment(first - (t - before), count) = x.segment(first, count);
  }
  return cuts;
}

/// By the mean product of two different cuts, which chance does not raise.
double common_share(const Eigen::MatrixXd& cuts) {
  const double pairs = cuts.rowwise().sum().squaredNorm() - cuts.squaredNorm();
  return std::max(ratio(pairs, static_cast<double>(cuts.cols() - 1) * cuts.squaredNorm()), 0.0);
}

/// The share of `x` that the cuts' mean, scaled to each, explains.
double explained_share(const Eigen::MatrixXd& cuts, const Series& x) {
  const Eigen::VectorXd shape = cuts.rowwise().sum().normalized();
  return std::min(ratio((cuts.transpose() * shape).squaredNorm(), x.square().sum()), 1.0);
}

}  // namespace

Pulses find_pulses(const Excerpt& excerpt, const Series& x) {
  const Series slow = smoothed(x, kBlinkSmoothing * excerpt.rate);
  const double skew = ratio(slow.cube().sum(), slow.abs().cube().sum());
  const double sign = skew < 0 ? -1 : 1;
  const Index reach = excerpt.samples_in(kBlinkReach);
  const auto times = peaks(sign * slow, kPulseHeight * background(slow), reach);
  const Eigen::MatrixXd cuts = sign * cut_around(excerpt, x, times, reach, reach);
  const Series shape = cuts.rowwise().sum();
  const Index gap = std::max<Index>(excerpt.samples_in(kSlopeSpan), 1);
  const Index n = shape.size() - gap;
  if (n < 1) return {};
  const double steepest = (shape.tail(n) - shape.head(n)).abs().maxCoeff();
  return {
      .times = times,
      .share = explained_share(cuts, x),
      .width = static_cast<double>((shape > shape.maxCoeff() / 2).count()) / excerpt.rate,
      .rise = ratio(shape.maxCoeff(), steepest) * static_cast<double>(gap) / excerpt.rate,
      .lopsidedness = std::abs(skew),
  };
}

double Pulses::likeness_to_blinks() const {
  // A QRS complex and half a wave of alpha are narrower, and an electrode's pop rises at once.
  const double shape = ramp(width, 0.04, 0.07) * ramp(rise, 0.025, 0.04);
  return ramp(share, 0.25, 0.5) * ramp(lopsidedness, 0.35, 0.55) * shape *
         ramp(static_cast<double>(times.size()), 1, 4);
}

double share_of_steps(const Excerpt& excerpt, const Series& x) {
  const Series slow = smoothed(x, kBlinkSmoothing * excerpt.rate);
  Series slope = Series::Zero(x.size());
  for (const auto& [first, stop] : excerpt.pieces) {
    const Index n = stop - first - 1;
    slope.segment(first, n) = slow.segment(first + 1, n) - slow.segment(first, n);
  }
  const Index reach = excerpt.samples_in(kStepReach);
  const auto times = peaks(slope.abs(), kStepHeight * background(slope), reach);
  Eigen::MatrixXd cuts = cut_around(excerpt, x, times, reach, reach);
  for (Index i = 0; i < cuts.cols(); ++i) cuts.col(i) *= slope[times[i]] < 0 ? -1 : 1;
  return explained_share(cuts, x);
}

Beats find_beats(const Excerpt& excerpt, const Series& x) {
  const Series sharp = x - smoothed(x, kQrsReach * excerpt.rate);
  const Series energy = smoothed(sharp.square(), kQrsReach * excerpt.rate);
  // Any stretch of the longest interval holds a beat, so its top is as high as one.
  const Index window = std::max<Index>(excerpt.samples_in(kLongestInterval), 1);
  const Index n_windows = x.size() / window;
  const double usual =
      median(energy.head(n_windows * window).reshaped(window, n_windows).colwise().maxCoeff());
  Beats beats{peaks(energy, 0.35 * usual, excerpt.samples_in(kShortestInterval))};

  std::vector<double> steady;
  double last = 0;
  double all = 0;
  for (std::size_t i = 1; i < beats.times.size(); ++i) {
    if (piece_at(excerpt, beats.times[i]) != piece_at(excerpt, beats.times[i - 1])) continue;
    const double interval = static_cast<double>(beats.times[i] - beats.times[i - 1]) / excerpt.rate;
    if (kShortestInterval < interval && interval < kLongestInterval &&
        std::abs(interval - last) < kIntervalChange * interval) {
      steady.push_back(interval);
    }
    all += interval;
    last = interval;
  }
  const Eigen::Map<const Series> intervals(steady.data(), std::ssize(steady));
  // A few intervals may be alike by chance.
  beats.regularity = intervals.sum() / (all + 2 * kLongestInterval);
  beats.a_minute = ratio(60, median(intervals));
  return beats;
}

double share_locked_to(const Beats& beats, const Excerpt& excerpt, const Series& x) {
  if (beats.times.size() < 2 || beats.a_minute == 0) return 0;
  const double interval = 60 / beats.a_minute;
  return common_share(cut_around(excerpt, x, beats.times, excerpt.samples_in(interval / 3),
                                 excerpt.samples_in(interval * 2 / 3)));
}

double share_locked_to(const Pulses& blinks, const Excerpt& excerpt, const Series& x) {
  const Index reach = excerpt.samples_in(kBlinkReach);
  // Among a few, slow waves may agree by chance.
  const auto count = static_cast<double>(blinks.times.size());
  return std::max(common_share(cut_around(excerpt, x, blinks.times, reach, reach)) - 1 / count,
                  0.0);
}

}  // namespace unbraid::labels
