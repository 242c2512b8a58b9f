#include "kernels/frames.hpp"

#include "kernels/float_math.hpp"

namespace unbraid::kernels {
namespace {

constexpr float kFreedom = 6;
// Student's squared scale over the variance: between its own ⅔ and the best for a Gaussian.
constexpr float kScale = 0.75F;
// log(Γ(3) √(6π) / Γ(3.5)) + ½ log kScale.
constexpr float kConstant = 0.960418F - 0.143841F;
// Keeps the logarithm of a silent frame finite.
constexpr float kSilence = 1e-6F;
constexpr Size kRun = 64;

// With d = ν k e + p, a frame's loss is Σ (ν + 1)/2 · log(d / ν k e) + bins/2 · log e.
template <bool with_slope>
void apply_run(const FrameScore& score, const float* c, const float* weight, Size n_frames,
               float* psi, float* slope, float* moments, FrameSums& sums) {
  const Size bins = score.bins;
  const float per_bin = 1 / static_cast<float>(bins);
  alignas(64) float powers[kRun], weights[kRun];
  for (Size k = 0; k < n_frames; ++k) {
    Floats energy = 0.0F;
    for (Size f = 0; f < bins; f += kWidth) {
      const Floats x = load(c + k * bins + f);
      energy = xsimd::fma(x * x, load(score.precision + f), energy);
    }
    powers[k] = xsimd::reduce_add(energy) * per_bin;
    weights[k] = weight[k];
  }

  Floats loss = 0.0F;
  for (Size k = 0; k < n_frames; ++k, c += bins, psi += bins) {
    const float inverse = 1 / (kFreedom * kScale * (score.floor + powers[k]));
    const float gain = weights[k] * inverse;
    Floats product = 1.0F, shares = 0.0F;
    for (Size f = 0; f < bins; f += kWidth) {
      const Floats x = load(c + f);
      const Floats ratio = xsimd::fma(x * x, load(score.precision + f) * inverse, Floats(1));
      const Floats share = 1.0F / ratio;
      share.store_unaligned(psi + f);
      product *= ratio;
      shares += share;
    }
    loss = xsimd::fma(xsimd::log(product), Floats(weights[k]), loss);
    // Each coefficient also raises the envelope.
    const float through_envelope =
        gain * kFreedom * kScale *
        ((kFreedom + 1) * xsimd::reduce_add(shares) * per_bin - kFreedom);
    for (Size f = 0; f < bins; f += kWidth) {
      const Floats x = load(c + f), share = load(psi + f), precision = load(score.precision + f);
      const Floats direct = share * (gain * (kFreedom + 1));
      const Floats value = x * precision * (direct + through_envelope);
      value.store_unaligned(psi + f);
      xsimd::fma(x, value, load(moments + f)).store_unaligned(moments + f);
      if constexpr (with_slope) {
        (precision *
         xsimd::fma(direct, xsimd::fms(share, Floats(2), Floats(1)), Floats(through_envelope)))
            .store_unaligned(slope + k * bins + f);
      }
    }
  }

  Floats frame_loss = 0.0F, log_power = 0.0F;
  for (Size k = n_frames; k % kWidth != 0; ++k) {
    powers[k] = 1;
    weights[k] = 0;
  }
  for (Size k = 0; k < n_frames; k += kWidth) {
    const Floats p = load(powers + k), w = load(weights + k);
    frame_loss = xsimd::fma(
        xsimd::fma(xsimd::log(p + score.floor), Floats(0.5F), Floats(kConstant)), w, frame_loss);
    log_power = xsimd::fma(xsimd::log(p + kSilence), w, log_power);
  }
  sums.loss += (kFreedom + 1) / 2 * xsimd::reduce_add(loss) +
               static_cast<double>(bins) * xsimd::reduce_add(frame_loss);
  sums.log_power += xsimd::reduce_add(log_power);
}

FrameSums apply(const FrameScore& score, const float* c, const float* weight, Size n_frames,
                float* psi, float* slope, float* moments) {
  const auto run = slope != nullptr ? apply_run<true> : apply_run<false>;
  FrameSums sums = {0, 0};
  for (Size k = 0; k < n_frames; k += kRun) {
    const Size first = k * score.bins;
    run(score, c + first, weight + k, smaller(kRun, n_frames - k), psi + first,
        slope != nullptr ? slope + first : nullptr, moments, sums);
  }
  return sums;
}

// The quarters (a, b, c, d) become (−c reversed − d, a − b reversed).
void fold(const float* __restrict window, const float* __restrict in, Size bins,
          float* __restrict out) {
  const Size half = bins / 2;
  for (Size t = 0; t < half; ++t) {
    const Size c = 3 * half - 1 - t, d = 3 * half + t, b = bins - 1 - t;
    out[t] = -window[c] * in[c] - window[d] * in[d];
    out[half + t] = window[t] * in[t] - window[b] * in[b];
  }
}

}  // namespace

template <>
const FrameKernels& table_for<FrameKernels, kIsa>() {
  static constexpr FrameKernels kTable = {apply, fold};
  return kTable;
}

}  // namespace unbraid::kernels
