#include "kernels/fourier.hpp"

#include "kernels/simd.hpp"

namespace unbraid::kernels {
namespace {

constexpr Size kPoint = 2 * kStrip;

struct Phasors {
  Floats re;
  Floats im;

  static Phasors load(const float* at) {
    return {Floats::load_aligned(at), Floats::load_aligned(at + kStrip)};
  }
  static Phasors broadcast(const float* at) { return {Floats(at[0]), Floats(at[1])}; }
  void store(float* at) const {
    re.store_aligned(at);
    im.store_aligned(at + kStrip);
  }
  Phasors operator+(const Phasors& b) const { return {re + b.re, im + b.im}; }
  Phasors operator-(const Phasors& b) const { return {re - b.re, im - b.im}; }
  Phasors operator*(const Phasors& b) const {
    return {xsimd::fms(re, b.re, im * b.im), xsimd::fma(re, b.im, im * b.re)};
  }
  [[nodiscard]] Phasors times_minus_i() const { return {im, -re}; }
};

// Decimation in frequency, two halvings a step. Depth first, so the small steps run in cache.
void transform_part(float* points, Size length, const float* twiddles, Size spacing) {
  if (length == 2) {
    for (float* at = points; at < points + kStrip; at += kLanes<float>) {
      const Phasors a = Phasors::load(at);
      const Phasors b = Phasors::load(at + kPoint);
      (a + b).store(at);
      (a - b).store(at + kPoint);
    }
    return;
  }
  const Size quarter = length / 4;
  const Size gap = quarter * kPoint;
  for (Size k = 0; k < quarter; ++k) {
    const Phasors once = Phasors::broadcast(twiddles + 2 * k * spacing);
    const Phasors twice = Phasors::broadcast(twiddles + 4 * k * spacing);
    const Phasors thrice = once * twice;
    for (Size lane = 0; lane < kStrip; lane += kLanes<float>) {
      float* at = points + k * kPoint + lane;
      const Phasors a = Phasors::load(at);
      const Phasors b = Phasors::load(at + gap);
      const Phasors c = Phasors::load(at + 2 * gap);
      const Phasors d = Phasors::load(at + 3 * gap);
      const Phasors turned = (b - d).times_minus_i();
      ((a + c) + (b + d)).store(at);
      (((a + c) - (b + d)) * twice).store(at + gap);
      (((a - c) + turned) * once).store(at + 2 * gap);
      (((a - c) - turned) * thrice).store(at + 3 * gap);
    }
  }
  if (quarter == 1) return;
  for (Size part = 0; part < 4; ++part) {
    transform_part(points + part * gap, quarter, twiddles, 4 * spacing);
  }
}

void transform(float* points, Size length, const float* twiddles) {
  if (length > 1) transform_part(points, length, twiddles, 1);
}

constexpr FourierKernels kTable = {transform};

}  // namespace

template <>
const FourierKernels& table_for<FourierKernels, kIsa>() {
  return kTable;
}

}  // namespace unbraid::kernels
