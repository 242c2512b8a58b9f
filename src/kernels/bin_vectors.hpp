// Arithmetic on a strip of bins, whatever the vector width. Include only from *.simd.cpp.
#pragma once

#include "kernels/bins.hpp"
#include "kernels/simd.hpp"

namespace unbraid::kernels {
namespace {

constexpr Size kPartWidth = kLanes<float>;
constexpr int kParts = kStrip / kPartWidth;
/// Keeps a division finite where a bin is silent. Its square is still a normal float.
constexpr float kTiny = 1e-18F;

struct Reals {
  Floats part[kParts];

  Reals() = default;
  [[gnu::always_inline]] Reals(float value) {
    for (Floats& each : part) each = Floats(value);
  }
  [[gnu::always_inline]] Reals(const BinReals& from) {
    for (int p = 0; p < kParts; ++p) part[p] = Floats::load_aligned(from.lane + p * kPartWidth);
  }
  [[gnu::always_inline]] void store(BinReals& to) const {
    for (int p = 0; p < kParts; ++p) part[p].store_aligned(to.lane + p * kPartWidth);
  }
};

template <class Operation, class... Operands>
[[gnu::always_inline]] inline Reals lanewise(Operation operation, const Operands&... operands) {
  Reals result;
  unroll<kParts>([&](auto p) { result.part[p] = operation(operands.part[p]...); });
  return result;
}

[[gnu::always_inline]] inline Reals operator+(const Reals& a, const Reals& b) {
  return lanewise([](Floats x, Floats y) { return x + y; }, a, b);
}
[[gnu::always_inline]] inline Reals operator-(const Reals& a, const Reals& b) {
  return lanewise([](Floats x, Floats y) { return x - y; }, a, b);
}
[[gnu::always_inline]] inline Reals operator*(const Reals& a, const Reals& b) {
  return lanewise([](Floats x, Floats y) { return x * y; }, a, b);
}
[[gnu::always_inline]] inline Reals operator/(const Reals& a, const Reals& b) {
  return lanewise([](Floats x, Floats y) { return x / y; }, a, b);
}
[[gnu::always_inline]] inline Reals larger(const Reals& a, const Reals& b) {
  return lanewise([](Floats x, Floats y) { return xsimd::max(x, y); }, a, b);
}
[[gnu::always_inline]] inline Reals root(const Reals& a) {
  return lanewise([](Floats x) { return xsimd::sqrt(x); }, a);
}
/// `then` where a < b, and `otherwise` elsewhere.
[[gnu::always_inline]] inline Reals where_less(const Reals& a, const Reals& b, const Reals& then,
                                               const Reals& otherwise) {
  return lanewise([](Floats x, Floats y, Floats t, Floats o) { return xsimd::select(x < y, t, o); },
                  a, b, then, otherwise);
}
[[gnu::always_inline]] inline float sum_of_lanes(const Reals& a) {
  Floats sum = a.part[0];
  for (int p = 1; p < kParts; ++p) sum += a.part[p];
  return xsimd::reduce_add(sum);
}

struct Values {
  Reals re;
  Reals im;

  Values() = default;
  [[gnu::always_inline]] Values(const Reals& real, const Reals& imaginary)
      : re(real), im(imaginary) {}
  [[gnu::always_inline]] Values(const BinValues& from) : re(from.re), im(from.im) {}
  [[gnu::always_inline]] void store(BinValues& to) const {
    re.store(to.re);
    im.store(to.im);
  }
};

[[gnu::always_inline]] inline Values zero() { return {0.0F, 0.0F}; }
[[gnu::always_inline]] inline Values conj(const Values& a) { return {a.re, 0.0F - a.im}; }
[[gnu::always_inline]] inline Reals norm(const Values& a) { return a.re * a.re + a.im * a.im; }
[[gnu::always_inline]] inline Values operator+(const Values& a, const Values& b) {
  return {a.re + b.re, a.im + b.im};
}
[[gnu::always_inline]] inline Values operator-(const Values& a, const Values& b) {
  return {a.re - b.re, a.im - b.im};
}
[[gnu::always_inline]] inline Values scaled(const Values& a, const Reals& by) {
  return {a.re * by, a.im * by};
}
/// sum + a b
[[gnu::always_inline]] inline Values plus_product(const Values& sum, const Values& a,
                                                  const Values& b) {
  return {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}
/// sum − a b
[[gnu::always_inline]] inline Values minus_product(const Values& sum, const Values& a,
                                                   const Values& b) {
  return {sum.re - a.re * b.re + a.im * b.im, sum.im - a.re * b.im - a.im * b.re};
}

}  // namespace
}  // namespace unbraid::kernels
