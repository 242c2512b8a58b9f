#include "rooms/start.hpp"

#include "kernels/bin_products.hpp"
#include "rooms/alignment.hpp"
#include "rooms/bands.hpp"
#include "rooms/variances.hpp"

namespace unbraid::rooms {
namespace {

constexpr int kBroadbandUpdates = 12;
// For the higher bins, which get the leading ones' variances only at the end.
constexpr int kCatchUpSweeps = 6;
constexpr int kBandRounds = 2;

/// Starts the sources as the largest principal components, and gives their mixing matrices.
Strips<BinValues> principal_start(const Mixture& mixture, SourcePowers& powers,
                                  const Execution& execution) {
  const Index n = mixture.dry.n_channels();
  Strips<BinValues> mixing(powers.n_strips(), n * n);
  const Index products = n * n * powers.n_frames();
  for_each_strip(powers.n_strips(), products, execution, [&](Index strip, Scratch& scratch) {
    const RowList<BinValues> rows = mixture.dry.rows(strip);
    auto* axes = scratch.take<BinValues>(n * n);
    principal_axes(rows, mixture.used, axes, scratch.take<BinReals>(n), scratch);
    for (Index i = 0; i < n * n; ++i) {
      BinValues& entry = mixing[strip][i] = axes[i % n * n + i / n];
      lanes(entry.im) *= -1;
    }
    auto* output = scratch.take<BinValues>(powers.n_frames());
    for (Index source = 0; source < powers.n_sources(); ++source) {
      kernels::active<kernels::BinProductKernels>().filter(rows, axes + source * n,
                                                           powers.n_frames(), output);
      powers.measure(strip, source, output);
    }
  });
  return mixing;
}

}  // namespace

Unmixing first_separation(const Mixture& mixture, SourcePowers& powers, Execution& execution) {
  const Index all = powers.n_strips();
  const Index leading = mixture.strips_below(kLeadingBand);
  const Index speech = std::min(all, mixture.strips_below(kSpeechBand));
  Unmixing unmixing(mixture.dry, {0}, principal_start(mixture, powers, execution), powers,
                    execution);
  // Laplace's model has fewer false peaks, and Gauss's a sharper true one.
  for (const float exponent : {0.5F, 1.0F}) {
    for (int step = 0; step < kBroadbandUpdates; ++step) {
      unmixing.update(leading, broadband_variance(powers, leading, exponent, execution), execution);
    }
  }
  unmixing.update(all, broadband_variance(powers, leading, 1, execution), execution,
                  kCatchUpSweeps);
  align_bins(unmixing, mixture, execution);
  for (int round = 0; round < kBandRounds; ++round) {
    for (const Index n_strips : {speech, all, speech, all}) {
      unmixing.update(n_strips, band_variance(powers, n_strips, execution), execution);
    }
    align_bins(unmixing, mixture, execution);
  }
  return unmixing;
}

}  // namespace unbraid::rooms
