// Arithmetic on vectors of float that several kernels share. Include only from *.simd.cpp.
#pragma once

#include "kernels/simd.hpp"

namespace unbraid::kernels {
namespace {

constexpr Size kWidth = kLanes<float>;
constexpr float kLog2E = 1.44269504F;

/// From any address.
[[gnu::always_inline]] inline Floats load(const float* data) {
  return Floats::load_unaligned(data);
}

inline Size padded(Size length) { return (length + kStrip - 1) / kStrip * kStrip; }

/// `value` in the first `count` lanes, and `other` after them.
[[gnu::always_inline]] inline Floats first_lanes(Size count, Floats value, float other) {
  alignas(64) constexpr float kLane[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return xsimd::select(Floats::load_aligned(kLane) < static_cast<float>(count), value,
                       Floats(other));
}

/// 2^x for x ≤ 0, within 2e-7 relative. It stops at 2^−60, so that products stay normal numbers.
/// xsimd::exp, with its range checks, takes half as long again.
[[gnu::always_inline]] inline Floats exp2_negative(Floats x) {
  constexpr float kRounder = 0x1.8p23F;
  x = xsimd::max(x, Floats(-60.0F));
  const Floats shifted = x + kRounder;
  const Floats f = x - (shifted - kRounder);
  Floats p = xsimd::fma(f, Floats(0.00132647273F), Floats(0.00967151305F));
  p = xsimd::fma(f, p, Floats(0.0555073375F));
  p = xsimd::fma(f, p, Floats(0.240222421F));
  p = xsimd::fma(f, p, Floats(0.693146978F));
  p = xsimd::fma(f, p, Floats(1.0F));
  return xsimd::bitwise_cast<float>(xsimd::bitwise_cast<std::int32_t>(p) +
                                    (xsimd::bitwise_cast<std::int32_t>(shifted) << 23));
}

}  // namespace
}  // namespace unbraid::kernels
