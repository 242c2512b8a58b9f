#include "kernels/bin_powers.hpp"

#include "kernels/bin_vectors.hpp"

namespace unbraid::kernels {
namespace {

// A spectrum that has fallen to zero could never rise again.
constexpr float kLeastSpectrum = 1e-6F;

void relative_power(FrameRows<BinValues> x, const float* used, float n_used, Size n_frames,
                    BinReals* power, BinReals* mean) {
  Reals total = kTiny;
  for (Size t = 0; t < n_frames; ++t) {
    Reals sum = norm(x.row[0][t]);
    for (Size i = 1; i < x.count; ++i) sum = sum + norm(x.row[i][t]);
    sum = sum * used[t];
    sum.store(power[t]);
    total = total + sum;
  }
  (total / n_used).store(*mean);
  const Reals inverse = n_used / total;
  for (Size t = 0; t < n_frames; ++t) (inverse * power[t]).store(power[t]);
}

void envelope(FrameRows<BinReals> x, const BinReals* shares, Size n_frames, float* envelope) {
  for (Size t = 0; t < n_frames; ++t) {
    Reals sum = Reals(shares[0]) * x.row[0][t];
    for (Size i = 1; i < x.count; ++i) sum = sum + Reals(shares[i]) * x.row[i][t];
    envelope[t] = sum_of_lanes(sum);
  }
}

[[gnu::always_inline]] inline Reals variance_at(const BinReals* spectra, const float* gains,
                                                Size rank, float floor) {
  Reals sum = floor;
  for (Size k = 0; k < rank; ++k) sum = sum + Reals(spectra[k]) * gains[k];
  return sum;
}

void weights(const LowRankVariance& variance, const BinReals* power, float own, const float* used,
             Size n_frames, BinReals* weights) {
  const auto [spectra, gains, rank, floor] = variance;
  for (Size t = 0; t < n_frames; ++t) {
    const Reals modelled = variance_at(spectra, gains + t * rank, rank, floor);
    (used[t] / (modelled * (1 - own) + Reals(power[t]) * own)).store(weights[t]);
  }
}

struct Slopes {
  Reals up;
  Reals down;
};

/// The two parts of the likelihood's slope in the variance r: P / (r · blend) and 1 / r.
[[gnu::always_inline]] inline Slopes slopes(const Reals& variance, const Reals& power, float own) {
  const Reals blend = variance * (1 - own) + power * own;
  const Reals inverse = 1.0F / (variance * blend);
  return {power * inverse, blend * inverse};
}

void update_spectra(const LowRankVariance& variance, const BinReals* power, float own,
                    const float* used, Size n_frames, BinReals* spectra) {
  Reals up[kSpectra];
  Reals down[kSpectra];
  unroll<kSpectra>([&](auto k) { up[k] = down[k] = kTiny; });
  for (Size t = 0; t < n_frames; ++t) {
    if (used[t] == 0) continue;
    const float* gains = variance.gains + t * kSpectra;
    const Slopes slope =
        slopes(variance_at(variance.spectra, gains, kSpectra, variance.floor), power[t], own);
    unroll<kSpectra>([&](auto k) {
      up[k] = up[k] + slope.up * gains[k];
      down[k] = down[k] + slope.down * gains[k];
    });
  }
  unroll<kSpectra>([&](auto k) {
    larger(Reals(spectra[k]) * up[k] / down[k], kLeastSpectrum).store(spectra[k]);
  });
}

void gain_sums(const LowRankVariance& variance, const BinReals* power, float own, Size n_strips,
               Size stride, Size n_frames, float* sums) {
  for (Size t = 0; t < n_frames; ++t, sums += 2 * kSpectra) {
    Reals up[kSpectra];
    Reals down[kSpectra];
    unroll<kSpectra>([&](auto k) { up[k] = down[k] = 0.0F; });
    const float* gains = variance.gains + t * kSpectra;
    for (Size strip = 0; strip < n_strips; ++strip) {
      const BinReals* spectra = variance.spectra + strip * kSpectra;
      const Slopes slope = slopes(variance_at(spectra, gains, kSpectra, variance.floor),
                                  power[strip * stride + t], own);
      unroll<kSpectra>([&](auto k) {
        up[k] = up[k] + slope.up * spectra[k];
        down[k] = down[k] + slope.down * spectra[k];
      });
    }
    unroll<kSpectra>([&](auto k) {
      sums[k] = sum_of_lanes(up[k]);
      sums[kSpectra + k] = sum_of_lanes(down[k]);
    });
  }
}

void dominance(FrameRows<BinReals> powers, const BinReals* levels, const float* used, float n_used,
               Size n_frames, BinReals* rows) {
  for (Size t = 0; t < n_frames; ++t) {
    Reals total = kTiny;
    for (Size i = 0; i < powers.count; ++i) total = total + Reals(levels[i]) * powers.row[i][t];
    const Reals inverse = 1.0F / total;
    for (Size i = 0; i < powers.count; ++i) {
      (Reals(levels[i]) * powers.row[i][t] * inverse).store(rows[i * n_frames + t]);
    }
  }
  for (Size i = 0; i < powers.count; ++i) {
    BinReals* row = rows + i * n_frames;
    Reals sum = 0.0F;
    Reals squares = 0.0F;
    for (Size t = 0; t < n_frames; ++t) {
      sum = sum + row[t];
      squares = squares + Reals(row[t]) * row[t];
    }
    const Reals mean = sum / n_used;
    const Reals scale = 1.0F / root(larger(squares - mean * sum, 1e-6F * n_used));
    for (Size t = 0; t < n_frames; ++t) ((row[t] - mean) * scale * used[t]).store(row[t]);
  }
}

// Given the sum, a source of share m has mean m · sum and variance m (1 − m) · total. The filter's
// output is a second, independent measurement of it.
void mask(BinValues* sources, Size n_sources, Size stride, Size n_frames, float leak, float decay) {
  Reals recent = 0.0F;
  for (BinValues* frame = sources; frame < sources + n_frames; ++frame) {
    Values sum = zero();
    Reals total = kTiny;
    for (Size n = 0; n < n_sources; ++n) {
      sum = sum + frame[n * stride];
      total = total + norm(frame[n * stride]);
    }
    recent = recent * decay + total * (1 - decay);
    const Reals error = recent * leak;
    const Reals inverse = 1.0F / total;
    for (Size n = 0; n < n_sources; ++n) {
      const Values own = frame[n * stride];
      const Reals share = norm(own) * inverse;
      const Reals pull = error / (error + share * (total - norm(own)));
      (own + scaled(scaled(sum, share) - own, pull)).store(frame[n * stride]);
    }
  }
}

template <class Cell>
void products(FrameRows<BinReals> x, const Cell* y, Size n_frames, BinReals* out) {
  for (Size i = 0; i < x.count; ++i) {
    Reals sums[kFrameGroup];
    unroll<kFrameGroup>([&](auto k) { sums[k] = 0.0F; });
    for (Size t = 0; t < n_frames; t += kFrameGroup) {
      unroll<kFrameGroup>([&](auto k) { sums[k] = sums[k] + Reals(x.row[i][t + k]) * y[t + k]; });
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).store(out[i]);
  }
}

constexpr BinPowerKernels kTable = {relative_power, envelope,        weights,
                                    update_spectra, gain_sums,       dominance,
                                    mask,           products<float>, products<BinReals>};

}  // namespace

template <>
const BinPowerKernels& table_for<BinPowerKernels, kIsa>() {
  return kTable;
}

}  // namespace unbraid::kernels
