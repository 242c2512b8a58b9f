#include "kernels/row_products.hpp"

#include "kernels/simd.hpp"

namespace unbraid::kernels {
namespace {

void scale(Rows<const float> in, const float* weight, Size length, Rows<float> out) {
  for (Size r = 0; r < in.count; ++r) {
    const float* from = in.data + r * in.stride;
    float* to = out.data + r * out.stride;
    for (Size t = 0; t < length; t += kLanes<float>) {
      (Floats::load_unaligned(from + t) * Floats::load_unaligned(weight + t)).store_aligned(to + t);
    }
  }
}

void dot(Rows<const float> a, Rows<const float> b, Size length, float* out) {
  for (Size r = 0; r < a.count; ++r) {
    const float* left = a.data + r * a.stride;
    const float* right = b.data + r * b.stride;
    for (Size t = 0; t < length; t += kLanes<float>) {
      const Floats so_far = r == 0 ? Floats(0.0F) : Floats::load_aligned(out + t);
      xsimd::fma(Floats::load_unaligned(left + t), Floats::load_unaligned(right + t), so_far)
          .store_aligned(out + t);
    }
  }
}

constexpr RowProductKernels kTable{scale, dot};

}  // namespace

template <>
const RowProductKernels& table_for<RowProductKernels, kIsa>() {
  return kTable;
}

}  // namespace unbraid::kernels
