#include "kernels/expansion.hpp"

#include "kernels/float_math.hpp"

namespace unbraid::kernels {
namespace {

struct ValueAndSlope {
  Floats value, slope;
};

template <class Function>
void expand_with(RowExpansion expansion, const float* y, Size length, float* value, float* slope,
                 Function function) {
  for (Size t = 0; t < padded(length); t += kWidth) {
    ValueAndSlope f = function(Floats::load_aligned(y + t) * expansion.rate);
    f = {f.value - expansion.offset, f.slope * expansion.rate};
    if (t + kWidth > length) [[unlikely]] {
      f = {first_lanes(length - t, f.value, 0), first_lanes(length - t, f.slope, 0)};
    }
    f.value.store_aligned(value + t);
    f.slope.store_aligned(slope + t);
  }
}

[[gnu::always_inline]] inline Floats tanh(Floats u) {
  const Floats e = exp2_negative(xsimd::abs(u) * (-2 * kLog2E));
  return (1.0F - e) / (1.0F + e) ^ xsimd::bitofsign(u);
}

void expand(RowExpansion expansion, const float* y, Size length, float* value, float* slope) {
  const auto with = [&](auto function) {
    expand_with(expansion, y, length, value, slope, function);
  };
  switch (expansion.shape) {
    case ExpansionShape::identity:
      return with([](Floats u) { return ValueAndSlope{u, 1.0F}; });
    case ExpansionShape::sigmoid:
      // Less ½, which no covariance sees and which would cost precision.
      return with([](Floats u) {
        const Floats half = tanh(u * 0.5F) * 0.5F;
        return ValueAndSlope{half, xsimd::fnma(half, half, Floats(0.25F))};
      });
    case ExpansionShape::tanh:
      return with([](Floats u) {
        const Floats t = tanh(u);
        return ValueAndSlope{t, xsimd::fnma(t, t, Floats(1.0F))};
      });
    case ExpansionShape::cos:
      return with([](Floats u) {
        const auto [sine, cosine] = xsimd::sincos(u);
        return ValueAndSlope{cosine, -sine};
      });
    case ExpansionShape::sin:
      return with([](Floats u) {
        const auto [sine, cosine] = xsimd::sincos(u);
        return ValueAndSlope{sine, cosine};
      });
    case ExpansionShape::square:
      return with([](Floats u) { return ValueAndSlope{u * u, u + u}; });
    case ExpansionShape::cube:
      return with([](Floats u) { return ValueAndSlope{u * u * u, u * u * 3.0F}; });
  }
}

}  // namespace

template <>
const ExpansionKernels& table_for<ExpansionKernels, kIsa>() {
  static constexpr ExpansionKernels kTable = {expand};
  return kTable;
}

}  // namespace unbraid::kernels
