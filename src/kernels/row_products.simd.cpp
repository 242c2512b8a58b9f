#include "kernels/row_products.hpp"

#include "kernels/float_math.hpp"

namespace unbraid::kernels {
namespace {

void multiply(const float* a, const float* b, Size length, float* out) {
  for (Size t = 0; t < length; t += kWidth) (load(a + t) * load(b + t)).store_unaligned(out + t);
}

void add_product(const float* a, const float* b, Size length, float* out) {
  for (Size t = 0; t < length; t += kWidth) {
    xsimd::fma(load(a + t), load(b + t), load(out + t)).store_unaligned(out + t);
  }
}

double triple_dot(const float* a, const float* b, const float* c, Size length) {
  Floats sum(0);
  for (Size t = 0; t < length; t += kWidth) {
    sum = xsimd::fma(load(a + t) * load(b + t), load(c + t), sum);
  }
  return xsimd::reduce_add(sum);
}

void scale(Rows<const float> in, const float* weight, Size length, Rows<float> out) {
  for (Size r = 0; r < in.count; ++r) {
    multiply(in.data + r * in.stride, weight, length, out.data + r * out.stride);
  }
}

void dot(Rows<const float> a, Rows<const float> b, Size length, float* out) {
  multiply(a.data, b.data, length, out);
  for (Size r = 1; r < a.count; ++r) {
    add_product(a.data + r * a.stride, b.data + r * b.stride, length, out);
  }
}

constexpr RowProductKernels kTable{multiply, add_product, triple_dot, scale, dot};

}  // namespace

template <>
const RowProductKernels& table_for<RowProductKernels, kIsa>() {
  return kTable;
}

}  // namespace unbraid::kernels
