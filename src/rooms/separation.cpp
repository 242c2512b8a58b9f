#include "rooms/separation.hpp"

#include "kernels/bin_solvers.hpp"
#include "rooms/alignment.hpp"
#include "rooms/bands.hpp"
#include "rooms/start.hpp"
#include "rooms/variances.hpp"

namespace unbraid::rooms {
namespace {

constexpr int kFirstFactorSteps = 12;
constexpr int kRefiningRounds = 3;

/// A least-squares filter over several signals.
struct FilterRule {
  Index most_lags;
  float frames_per_tap;
  /// A share of the mean diagonal.
  float ridge;

  [[nodiscard]] Index lags(const UsedFrames& used, Index n_signals) const {
    const float frames_per_lag = frames_per_tap * static_cast<float>(std::max<Index>(n_signals, 1));
    return std::clamp<Index>(static_cast<Index>(used.count / frames_per_lag), 1, most_lags);
  }
};
constexpr FilterRule kCrosstalk{.most_lags = 5, .frames_per_tap = 6, .ridge = 3e-3F};
constexpr FilterRule kResponses{.most_lags = 5, .frames_per_tap = 3, .ridge = 1e-3F};

/// Fits the present and past taps together, and leaves the variances that fit their outputs.
FactorisedVariance refine(Unmixing& unmixing, const Mixture& mixture, Execution& execution) {
  const SourcePowers& powers = unmixing.powers();
  const Index all = powers.n_strips();
  const Index leading = mixture.strips_below(kLeadingBand);
  for (const Index n_strips : {all, mixture.strips_below(kSpeechBand)}) {
    unmixing.update(n_strips, band_variance(powers, n_strips, execution), execution);
  }
  align_bins(unmixing, mixture, execution);
  FactorisedVariance variance(powers, execution);
  for (int step = 1; step <= kFirstFactorSteps; ++step) {
    variance.update(step % 4 == 0 ? all : leading, execution);
    execution.poll();
  }
  for (int round = 0; round < kRefiningRounds; ++round) {
    for (const Index n_strips : {leading, all}) {
      variance.update(leading, execution);
      variance.update(n_strips, execution);
      unmixing.update(n_strips, variance.weigh(), execution);
    }
  }
  return variance;
}

/// The taps of the microphones themselves, for sources of unit power.
void set_unmixing(RoomFilters& filters, const Unmixing& unmixing, const Mixture& mixture,
                  Index strip) {
  const Index n_taps = filters.unmixing.size() / filters.n_sources;
  kernels::active<kernels::BinSolverKernels>().multiply(
      unmixing.taps()[strip], mixture.axes[strip], filters.n_sources * std::ssize(mixture.lags),
      mixture.channels.n_channels(), filters.n_microphones, filters.unmixing[strip]);
  for (Index n = 0; n < filters.n_sources; ++n) {
    scale(filters.unmixing[strip] + n * n_taps, n_taps,
          (lanes(unmixing.powers().means[strip][n]) + 1e-6F).rsqrt());
  }
}

/// A delay moves sound between neighbouring frames, which the unmixing filters cannot use: those
/// frames would predict a source from itself. The other sources' frames can be used.
void fit_crosstalk(RoomFilters& filters, Spectrogram& y, const Weigh& weigh, Index strip,
                   Scratch& scratch) {
  const Index n_taps = filters.crosstalk.size() / filters.n_sources;
  auto* weights = scratch.take<BinReals>(y.n_frames());
  for (Index n = 0; n < filters.n_sources; ++n) {
    RowList<BinValues> rows = crosstalk_rows(y, strip, n, filters.reach());
    rows.add(y.row(strip, n));
    weigh(strip, n, weights);
    BinValues* taps = filters.crosstalk[strip] + n * n_taps;
    regress(rows, n_taps, weights, y.n_frames(), kCrosstalk.ridge, taps, scratch);
    cancel_crosstalk(y, strip, n, filters.reach(), taps, scratch);
  }
}

/// Predicts each microphone from all the sources and their past.
void fit_responses(RoomFilters& filters, const Spectrogram& y, const Mixture& mixture, Index strip,
                   Scratch& scratch) {
  RowList<BinValues> rows;
  for (Index n = 0; n < filters.n_sources; ++n) rows.add(y.row(strip, n), filters.n_lags(), -1);
  const Index n_inputs = rows.size();
  rows.add(mixture.microphones.row(strip, 0), filters.n_microphones,
           mixture.microphones.row_stride());
  regress(rows, n_inputs, mixture.used.weights.data(), y.n_frames(), kResponses.ridge,
          filters.responses[strip], scratch);
}

}  // namespace

RoomFilters find_filters(Mixture& mixture, Index n_sources, Execution& execution) {
  const Index n_strips = mixture.transform.n_strips();
  const Index n_microphones = mixture.microphones.n_channels();
  execution.begin("start");
  SourcePowers powers(n_strips, n_sources, mixture.used);
  Strips<BinValues> mixing = first_separation(mixture, powers, execution).mixing().copy();
  mixture.dry = {};

  execution.begin("refining");
  Unmixing unmixing(mixture.channels, mixture.lags, std::move(mixing), powers, execution);
  const FactorisedVariance variance = refine(unmixing, mixture, execution);

  const Index reach = (kCrosstalk.lags(mixture.used, n_sources - 1) - 1) / 2;
  const Index n_lags = kResponses.lags(mixture.used, n_sources);
  RoomFilters filters{.n_sources = n_sources,
                      .n_microphones = n_microphones,
                      .unmixing = {n_strips, n_sources * std::ssize(mixture.lags) * n_microphones},
                      .crosstalk = {n_strips, n_sources * (n_sources - 1) * (2 * reach + 1)},
                      .responses = {n_strips, n_microphones * n_sources * n_lags}};
  Spectrogram y(n_strips, n_sources, powers.n_frames());
  const Weigh weigh = variance.weigh();
  const Index products = n_sources * n_lags * filters.responses.size() * powers.n_frames();
  for_each_strip(n_strips, products, execution, [&](Index strip, Scratch& scratch) {
    set_unmixing(filters, unmixing, mixture, strip);
    filter_each(mixture.microphones.rows(strip, mixture.lags), filters.unmixing[strip], y, strip);
    fit_crosstalk(filters, y, weigh, strip, scratch);
    fit_responses(filters, y, mixture, strip, scratch);
  });
  return filters;
}

}  // namespace unbraid::rooms
