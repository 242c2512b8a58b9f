#include "rooms/mixture.hpp"

#include "rooms/bands.hpp"
#include "rooms/filters.hpp"

namespace unbraid::rooms {
namespace {

// Of a bin's power: what float leaves in a component that is not there.
constexpr float kRounding = 1e-6F;
constexpr float kRidge = 1e-4F;

/// Weighted prediction error (Nakatani et al. 2010). One round does for a start.
void dereverberate(Mixture& mixture, Index strip, Scratch& scratch) {
  const Spectrogram& x = mixture.channels;
  const RowList<BinValues> past =
      x.rows(strip, std::span(mixture.lags).first(mixture.lags.size() - 1));
  auto* taps = scratch.take<BinValues>(x.n_channels() * past.size());
  regress(x.rows(strip, mixture.lags), past.size(),
          inverse_power(x.rows(strip), mixture.used, scratch), x.n_frames(), kRidge, taps, scratch);
  for (Index c = 0; c < x.n_channels(); ++c) {
    subtract_prediction(past, taps + c * past.size(), x.row(strip, c), x.n_frames(),
                        mixture.dry.row(strip, c), scratch);
  }
}

}  // namespace

Mixture::Mixture(const Excerpt& excerpt, Plan plan, Execution& execution)
    : sample_rate(excerpt.sample_rate),
      transform(plan.hop),
      used(std::move(plan.used)),
      lags(unmixing_lags(plan.n_past)),
      microphones(transform.analyse(excerpt.sound, execution)),
      axes(transform.n_strips(), plan.n_channels * excerpt.sound.cols()),
      channels(transform.n_strips(), plan.n_channels, used.n_frames()),
      dry(transform.n_strips(), plan.n_channels, used.n_frames()) {
  execution.poll();
  const Index n = microphones.n_channels();
  Eigen::ArrayXXf shares(plan.n_channels, axes.n_strips());
  const Index products = n * n * std::ssize(lags) * used.n_frames();
  for_each_strip(axes.n_strips(), products, execution, [&](Index strip, Scratch& scratch) {
    auto* all = scratch.take<BinValues>(n * n);
    auto* variances = scratch.take<BinReals>(n);
    principal_axes(microphones.rows(strip), used, all, variances, scratch);
    const Lanes inverse = (lanes(variances[0]) + 1e-12F).inverse();
    for (Index c = 0; c < plan.n_channels; ++c) {
      shares(c, strip) = (lanes(variances[c]) * inverse).mean();
    }
    std::copy_n(all, axes.size(), axes[strip]);
    scale(axes[strip], axes.size(), inverse.sqrt());
    filter_each(microphones.rows(strip), axes[strip], channels, strip);
    dereverberate(*this, strip, scratch);
  });
  rank = 1 + (shares.leftCols(strips_below(kLeadingBand)).rowwise().mean() > kRounding)
                 .tail(plan.n_channels - 1)
                 .count();
}

}  // namespace unbraid::rooms
