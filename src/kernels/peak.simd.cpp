#include "kernels/peak.hpp"

#include "kernels/simd.hpp"

namespace unbraid::kernels {
namespace {

double fma_loop(Size rounds) {
  // Enough independent chains to fill two pipes of latency up to 6.
  constexpr int kChains = 12;
  volatile float seed = 0.5F;
  const Floats factor(seed);
  Floats chains[kChains];
  unroll<kChains>([&](auto k) { chains[k] = seed + k; });
  for (Size round = 0; round < rounds; ++round) {
    unroll<kChains>([&](auto k) { chains[k] = xsimd::fma(chains[k], factor, factor); });
  }
  unroll<kChains>([&](auto k) { seed = xsimd::reduce_add(chains[k]); });
  return 2.0 * kChains * kLanes<float> * static_cast<double>(rounds);
}

}  // namespace

template <>
const PeakKernels& table_for<PeakKernels, kIsa>() {
  static constexpr PeakKernels kTable = {fma_loop};
  return kTable;
}

}  // namespace unbraid::kernels
