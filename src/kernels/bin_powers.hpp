// The power of a source over the frames of a strip of bins, and models of it.
//
// `used` is 1 for the frames that count and 0 for the others.
#pragma once

#include "kernels/bins.hpp"

namespace unbraid::kernels {

/// The spectra that a source's power is factorised into.
inline constexpr Size kSpectra = 8;

/// A variance of floor + Σₖ spectra[k] · gains[t · rank + k] in frame t.
struct LowRankVariance {
  const BinReals* spectra;
  const float* gains;
  Size rank;
  float floor;
};

struct BinPowerKernels {
  /// Σᵢ |xᵢ(t)|², divided by its mean over the `n_used` frames, which goes to `mean`.
  void (*relative_power)(FrameRows<BinValues> x, const float* used, float n_used, Size n_frames,
                         BinReals* power, BinReals* mean);
  /// envelope(t) = the sum over the bins of Σᵢ shares[i] xᵢ(t).
  void (*envelope)(FrameRows<BinReals> x, const BinReals* shares, Size n_frames, float* envelope);
  /// used(t) / ((1 − own) variance(t) + own · power(t)): the weights of Student's t.
  void (*weights)(const LowRankVariance& variance, const BinReals* power, float own,
                  const float* used, Size n_frames, BinReals* weights);
  /// One multiplicative Itakura–Saito step on the kSpectra `spectra` that `variance` points to.
  void (*update_spectra)(const LowRankVariance& variance, const BinReals* power, float own,
                         const float* used, Size n_frames, BinReals* spectra);
  /// For the same step on the gains: kSpectra numerators and as many denominators a frame, summed
  /// over strips. Their spectra follow one another, and their powers lie `stride` apart.
  void (*gain_sums)(const LowRankVariance& variance, const BinReals* power, float own,
                    Size n_strips, Size stride, Size n_frames, float* sums);
  /// Each source's share of Σᵢ levels[i] powerᵢ(t), centred and of unit length over the frames.
  void (*dominance)(FrameRows<BinReals> powers, const BinReals* levels, const float* used,
                    float n_used, Size n_frames, BinReals* rows);
  /// Moves each source, in place, towards its Wiener share of their sum. It goes far where it is
  /// no louder than the error that a filter leaves: `leak` times the recent total power, which
  /// fades by `decay` a frame. The sources' rows lie `stride` apart.
  void (*mask)(BinValues* sources, Size n_sources, Size stride, Size n_frames, float leak,
               float decay);
  /// out[i] = Σₜ xᵢ(t) envelope(t).
  void (*correlate)(FrameRows<BinReals> x, const float* envelope, Size n_frames, BinReals* out);
  /// out[i] = Σₜ xᵢ(t) y(t).
  void (*inner_products)(FrameRows<BinReals> x, const BinReals* y, Size n_frames, BinReals* out);
};

}  // namespace unbraid::kernels
