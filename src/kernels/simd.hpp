// Vector types for the instruction set being compiled. Include only from *.simd.cpp.
//
// Keep everything in those files in an unnamed namespace, and keep Eigen and the standard
// library's containers out: the linker merges equal inline functions across instruction sets.
#pragma once

#include <utility>
#include <xsimd/xsimd.hpp>

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {
namespace {

constexpr Isa kIsa = Isa::UNBRAID_KERNEL_ISA;

using Arch = xsimd::default_arch;

template <class Real>
using Batch = xsimd::batch<Real, Arch>;
using Floats = Batch<float>;

template <class Real>
constexpr Size kLanes = static_cast<Size>(Batch<Real>::size);

#if defined(__AVX512F__) || defined(__aarch64__) || XSIMD_WITH_EMULATED
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

/// Calls body(0), ..., body(count − 1) with compile-time indices, so arrays stay in registers.
template <int count, class Body>
[[gnu::always_inline]] inline void unroll(Body&& body) {
  [&]<int... index>(std::integer_sequence<int, index...>) __attribute__((always_inline)) {
    (body(std::integral_constant<int, index>{}), ...);
  }(std::make_integer_sequence<int, count>{});
}

inline Size smaller(Size a, Size b) { return a < b ? a : b; }

/// Four values, whatever the vector width.
template <class Real>
struct QuadOf {
  using Type [[gnu::vector_size(4 * sizeof(Real))]] = Real;
};
template <class Real>
using Quad = typename QuadOf<Real>::Type;

template <class Real>
[[gnu::always_inline]] inline Quad<Real> load_quad(const Real* from) {
  Quad<Real> quad;
  __builtin_memcpy(&quad, from, sizeof quad);
  return quad;
}

template <class Real>
[[gnu::always_inline]] inline void store_quad(const Quad<Real>& quad, Real* to) {
  __builtin_memcpy(to, &quad, sizeof quad);
}

/// The compiler's own type of the same lanes as Floats, for shuffles that xsimd lacks.
using NativeFloats [[gnu::vector_size(sizeof(Floats))]] = float;

[[gnu::always_inline]] inline NativeFloats to_native(Floats value) {
  return __builtin_bit_cast(NativeFloats, value);
}
[[gnu::always_inline]] inline Floats from_native(NativeFloats value) {
  return __builtin_bit_cast(Floats, value);
}

/// Stops the compiler from loading `value` again for each use.
template <class Real>
[[gnu::always_inline]] inline void keep_in_register([[maybe_unused]] Batch<Real>& value) {
#if defined(__x86_64__) && !XSIMD_WITH_EMULATED
  asm("" : "+v"(value.data));
#endif
}

}  // namespace
}  // namespace unbraid::kernels
