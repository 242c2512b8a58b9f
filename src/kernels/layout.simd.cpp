#include "kernels/layout.hpp"

#include "kernels/simd.hpp"

namespace unbraid::kernels {
namespace {

template <class Real>
bool rows_adjacent(const Strided<Real>& memory) {
  return memory.channel_stride == memory.parts;
}

template <class Real>
Real* row_of(const Strided<Real>& memory, Size r) {
  return memory.data + r / memory.parts * memory.channel_stride + r % memory.parts;
}

/// Small strides become constants, so that the compiler vectorises the loops that use them.
template <class Body>
[[gnu::always_inline]] inline void with_stride(Size stride, Body&& body) {
  if (stride == 1) return body(std::integral_constant<Size, 1>{});
  if (stride == 2) return body(std::integral_constant<Size, 2>{});
  if (stride == 3) return body(std::integral_constant<Size, 3>{});
  body(stride);
}

template <class Real>
[[gnu::always_inline]] inline void transpose(Quad<Real> (&q)[4]) {
  const Quad<Real> a = __builtin_shufflevector(q[0], q[1], 0, 4, 2, 6);
  const Quad<Real> b = __builtin_shufflevector(q[0], q[1], 1, 5, 3, 7);
  const Quad<Real> c = __builtin_shufflevector(q[2], q[3], 0, 4, 2, 6);
  const Quad<Real> d = __builtin_shufflevector(q[2], q[3], 1, 5, 3, 7);
  q[0] = __builtin_shufflevector(a, c, 0, 1, 4, 5);
  q[1] = __builtin_shufflevector(b, d, 0, 1, 4, 5);
  q[2] = __builtin_shufflevector(a, c, 2, 3, 6, 7);
  q[3] = __builtin_shufflevector(b, d, 2, 3, 6, 7);
}

/// scale · (x − centre) as (x − high) · scale + shift, where `high` is the centre rounded to Work:
/// a large offset then cancels exactly.
template <class Work>
struct Standardiser {
  Work high, scale, shift;

  Standardiser(double centre, double factor)
      : high(static_cast<Work>(centre)),
        scale(static_cast<Work>(factor)),
        shift(static_cast<Work>((high - centre) * factor)) {}
};

template <class In, class Real>
void load(Strided<const In> in, Size length, const double* centre, const double* scale,
          Rows<Real> out) {
  using Work = decltype(In{} + Real{});
  // Four rows by four samples at a time, 64 samples at once so that they stay in the first cache.
  constexpr Size kRun = 64;
  const Size whole = rows_adjacent(in) && out.count >= 4 ? length / 4 * 4 : 0;
  for (Size start = 0; start < whole; start += kRun) {
    const Size end = smaller(start + kRun, whole);
    for (Size group = 0; group < out.count; group += 4) {
      const Size r = smaller(group, out.count - 4);
      const Quad<Work> high = __builtin_convertvector(load_quad(centre + r), Quad<Work>);
      const Quad<Work> factor = __builtin_convertvector(load_quad(scale + r), Quad<Work>);
      const Quad<Work> shift = __builtin_convertvector(
          (__builtin_convertvector(high, Quad<double>) - load_quad(centre + r)) *
              load_quad(scale + r),
          Quad<Work>);
      // The next run is read in order meanwhile, which the hardware would not guess.
      const In* ahead = in.data + (start + kRun) * in.sample_stride + r * kRun;
      for (Size t = start; t < end; t += 4, ahead += 16) {
        unroll<sizeof(In) / 4>([&](auto line) { __builtin_prefetch(ahead + 8 * line); });
        Quad<Real> q[4];
        unroll<4>([&](auto k) {
          const Quad<Work> x = __builtin_convertvector(
              load_quad(in.data + (t + k) * in.sample_stride + r), Quad<Work>);
          q[k] = __builtin_convertvector((x - high) * factor + shift, Quad<Real>);
        });
        transpose<Real>(q);
        unroll<4>([&](auto k) { store_quad(q[k], out.data + (r + k) * out.stride + t); });
      }
    }
  }
  if (whole == length) return;
  with_stride(in.sample_stride, [&](auto stride) {
    for (Size r = 0; r < out.count; ++r) {
      const Standardiser<Work> by(centre[r], scale[r]);
      const In* __restrict from = row_of(in, r);
      Real* __restrict to = out.data + r * out.stride;
      for (Size t = whole; t < length; ++t) {
        to[t] = static_cast<Real>((from[t * stride] - by.high) * by.scale + by.shift);
      }
    }
  });
}

template <class Real, bool subtracting>
void store(Rows<const Real> in, Size length, const Real* offset, Strided<Real> out) {
  const Size grouped = rows_adjacent(out) ? in.count / 4 * 4 : 0;
  const Size whole = length / 4 * 4;
  for (Size start = 0; grouped > 0 && start < whole; start += kStrip) {
    const Size end = smaller(start + kStrip, whole);
    for (Size r = 0; r < grouped; r += 4) {
      const Quad<Real> shift = load_quad(offset + r);
      for (Size t = start; t < end; t += 4) {
        Quad<Real> q[4];
        unroll<4>([&](auto k) { q[k] = load_quad(in.data + (r + k) * in.stride + t); });
        transpose<Real>(q);
        unroll<4>([&](auto k) {
          Real* target = out.data + (t + k) * out.sample_stride + r;
          store_quad(subtracting ? load_quad(target) - (q[k] + shift) : q[k] + shift, target);
        });
      }
    }
  }
  with_stride(out.sample_stride, [&](auto stride) {
    for (Size r = 0; r < in.count; ++r) {
      const Real* __restrict from = in.data + r * in.stride;
      Real* __restrict to = row_of(out, r);
      const Real shift = offset[r];
      for (Size t = r < grouped ? whole : 0; t < length; ++t) {
        to[t * stride] = subtracting ? to[t * stride] - (from[t] + shift) : from[t] + shift;
      }
    }
  });
}

template <class Real>
constexpr LayoutKernels<Real> kTable = {load<float, Real>, load<double, Real>, store<Real, false>,
                                        store<Real, true>};

}  // namespace

template <>
const LayoutKernels<float>& table_for<LayoutKernels<float>, kIsa>() {
  return kTable<float>;
}
template <>
const LayoutKernels<double>& table_for<LayoutKernels<double>, kIsa>() {
  return kTable<double>;
}

}  // namespace unbraid::kernels
