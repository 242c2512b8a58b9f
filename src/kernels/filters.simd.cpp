#include "kernels/filters.hpp"

#include "kernels/float_math.hpp"

namespace unbraid::kernels {
namespace {

template <int vectors, bool add>
void filter_vectors(Taps taps, const float* in, float* out) {
  Floats sums[vectors];
  unroll<vectors>([&](auto v) { sums[v] = add ? load(out + v * kWidth) : Floats(0); });
  for (Size k = 0; k < taps.count; ++k, in -= taps.spacing) {
    const Floats weight(taps.weights[k]);
    unroll<vectors>([&](auto v) { sums[v] = xsimd::fma(weight, load(in + v * kWidth), sums[v]); });
  }
  unroll<vectors>([&](auto v) { sums[v].store_unaligned(out + v * kWidth); });
}

template <bool add>
void filter(Taps taps, const float* in, Size length, float* out) {
  // Eight independent sums hide the latency of the multiply-add.
  constexpr int kVectors = 8;
  Size t = 0;
  for (; t + kVectors * kWidth <= length; t += kVectors * kWidth) {
    filter_vectors<kVectors, add>(taps, in + t, out + t);
  }
  for (; t < length; t += kWidth) filter_vectors<1, add>(taps, in + t, out + t);
}

double gains(const float* power, float floor, const float* weight, Size length, float* gain) {
  Floats sum(0);
  for (Size t = 0; t < length; t += kWidth) {
    const Floats value = Floats(1) / xsimd::sqrt(load(power + t) + floor);
    xsimd::select(load(weight + t) > 0.0F, value, Floats(0)).store_unaligned(gain + t);
    sum = xsimd::fma(load(weight + t), xsimd::log(value), sum);
  }
  return xsimd::reduce_add(sum);
}

void variance_slopes(const float* gain, float parts, Size length, float* moment) {
  for (Size t = 0; t < length; t += kWidth) {
    const Floats excess = parts - load(moment + t);
    (excess * load(gain + t) * load(gain + t)).store_unaligned(moment + t);
  }
}

}  // namespace

template <>
const FilterKernels& table_for<FilterKernels, kIsa>() {
  static constexpr FilterKernels kTable{filter<false>, filter<true>, gains, variance_slopes};
  return kTable;
}

}  // namespace unbraid::kernels
