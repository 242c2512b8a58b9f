#include "kernels/rotations.hpp"

#include "kernels/simd.hpp"

namespace unbraid::kernels {
namespace {

template <int count, class Real>
void mix_rows(Real* const* rows, const Real* weights, Size length) {
  Real* row[count];
  Batch<Real> weight[count * count];
  unroll<count>([&](auto i) { row[i] = rows[i]; });
  for (int i = 0; i < count * count; ++i) weight[i] = weights[i];
  for (Size t = 0; t < length; t += kLanes<Real>) {
    Batch<Real> in[count];
    unroll<count>([&](auto j) { in[j] = Batch<Real>::load_aligned(row[j] + t); });
    unroll<count>([&](auto i) {
      Batch<Real> out = weight[i * count] * in[0];
      unroll<count - 1>(
          [&](auto j) { out = xsimd::fma(weight[i * count + j + 1], in[j + 1], out); });
      out.store_aligned(row[i] + t);
    });
  }
}

template <class Real>
void mix(Real* const* rows, const Real* weights, int count, Size length) {
  if (count == 3) mix_rows<3>(rows, weights, length);
  if (count == 4) mix_rows<4>(rows, weights, length);
  if (count == 8) mix_rows<8>(rows, weights, length);
}

template <class Real>
void pair_sums(const Real* first, const Real* second, const Real* real, const Real* imaginary,
               Size length, double* sums) {
  using B = Batch<Real>;
  B total[7];
  unroll<7>([&](auto i) { total[i] = Real{0}; });
  for (Size t = 0; t < length; t += kLanes<Real>) {
    const B a = B::load_aligned(first + t);
    const B b = B::load_aligned(second + t);
    const B x = a - b;
    const B y = Real{2} * B::load_aligned(real + t);
    total[0] = xsimd::fma(x, x, total[0]);
    total[1] = xsimd::fma(y, x, total[1]);
    total[2] = xsimd::fma(y, y, total[2]);
    total[6] += xsimd::fma(a, a, b * b);
    if (imaginary == nullptr) continue;
    const B z = Real{2} * B::load_aligned(imaginary + t);
    total[3] = xsimd::fma(z, x, total[3]);
    total[4] = xsimd::fma(z, y, total[4]);
    total[5] = xsimd::fma(z, z, total[5]);
  }
  unroll<7>([&](auto i) { sums[i] = xsimd::reduce_add(total[i]); });
}

template <class Real>
constexpr RotationKernels<Real> kTable{mix<Real>, pair_sums<Real>};

}  // namespace

template <>
const RotationKernels<float>& table_for<RotationKernels<float>, kIsa>() {
  return kTable<float>;
}
template <>
const RotationKernels<double>& table_for<RotationKernels<double>, kIsa>() {
  return kTable<double>;
}

}  // namespace unbraid::kernels
