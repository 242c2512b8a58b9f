#include "labels/excerpt.hpp"

#include <algorithm>

#include "numeric/dense.hpp"

namespace unbraid::labels {
namespace {

/// Holds ICLabel's band, up to 100 Hz, and the second harmonic of the mains.
constexpr double kLowestRate = 256;
constexpr double kPieceSeconds = 30;
/// Hundreds of blinks: more would not change a label.
constexpr double kMostSeconds = 900;
/// Values of the whole excerpt, and of one read.
constexpr double kMostValues = 16e6;
constexpr double kMostValuesRead = 4e6;
/// Less a mean of this reach, a signal keeps all above 1 Hz and loses 4 dB at 0.5 Hz.
constexpr double kDriftSeconds = 1;

/// The runs of rows that hold only numbers.
Stretches finite_runs(const Eigen::MatrixXd& block) {
  const Series probe = block.rowwise().sum();
  Stretches runs;
  for (Index t = 0; t < probe.size(); ++t) {
    if (!std::isfinite(probe[t])) continue;
    if (runs.empty() || runs.back().end != t) runs.emplace_back(t, t);
    ++runs.back().end;
  }
  return runs;
}

Series less_drift(const Series& x, double rate) {
  const Series centred = x - x[0];
  return centred - smoothed(centred, kDriftSeconds * rate);
}

/// Every `step`-th sample of `x` under the filter `taps`.
Series decimated(const Series& x, const Series& taps, Index step) {
  if (step == 1) return x;
  Series padded = Series::Zero(x.size() + taps.size());
  padded.segment(taps.size() / 2, x.size()) = x;
  return Series::NullaryExpr(x.size() / step, [&](Index t) {
    return (padded.segment(t * step, taps.size()) * taps).sum();
  });
}

}  // namespace

Excerpt take_excerpt(const Model& model, const SampleSource& x, const LabelOptions& options,
                     const Execution& execution) {
  const double rate = options.sample_rate;
  const auto step = std::max<Index>(static_cast<Index>(rate / kLowestRate), 1);
  const Series taps = Series::NullaryExpr(2 * kSincLobes * step + 1, [&](Index t) {
    return windowed_sinc(static_cast<double>(t - kSincLobes * step), static_cast<double>(step));
  });
  const Index n = model.n_components();
  const Index width = n + std::ssize(options.references);
  const double longest =
      std::min(kPieceSeconds * rate, kMostValuesRead / static_cast<double>(x.n_channels()));
  const double budget =
      std::min(kMostSeconds * rate, kMostValues * static_cast<double>(step) / double(width));
  const Stretches chosen = spread_pieces(x, options.stretches, std::lround(std::ceil(longest)),
                                         std::lround(std::ceil(budget)));
  Index most = 0;
  for (const auto& [first, stop] : chosen) most += (stop - first) / step;

  Excerpt excerpt{
      Eigen::MatrixXf(most, width), n, rate / static_cast<double>(step), Series(width), {}};
  Series whole_power = Series::Zero(width);
  const Eigen::MatrixXd unmixing = model.components.transpose();
  Index filled = 0;
  for (const auto& [first, stop] : chosen) {
    Eigen::MatrixXd block(stop - first, width);
    block.leftCols(n) = multiply(read_matrix(x, first, stop - first), unmixing);
    if (width > n) {
      // A gap in a reference costs only that reference's evidence.
      const Eigen::ArrayXXd read = read_matrix(*options.reference_signals, first, stop - first);
      for (Index r = 0; r < read.cols(); ++r) {
        block.col(n + r) = read.col(r);
        if (!read.col(r).allFinite()) block.col(n + r).setZero();
      }
    }
    for (const auto& [from, to] : finite_runs(block)) {
      const Index count = (to - from) / step;
      if (count == 0) continue;
      execution.for_each(width, 100.0 * static_cast<double>((to - from) * width), [&](Index k) {
        const Series signal = less_drift(block.col(k).segment(from, to - from), rate);
        whole_power[k] += signal.square().sum() / static_cast<double>(step);
        excerpt.signals.col(k).segment(filled, count) = decimated(signal, taps, step).cast<float>();
      });
      excerpt.pieces.emplace_back(filled, filled + count);
      filled += count;
    }
  }
  excerpt.signals.conservativeResize(filled, width);
  for (Index k = 0; k < width && filled > 0; ++k) {
    const Series signal = excerpt.signal(k);
    excerpt.in_band[k] = ratio(signal.square().sum(), whole_power[k]);
    excerpt.signals.col(k) = (signal * ratio(1, std::sqrt(signal.square().mean()))).cast<float>();
  }
  return excerpt;
}

}  // namespace unbraid::labels
