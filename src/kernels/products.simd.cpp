#include "kernels/products.hpp"

#include "kernels/simd.hpp"

namespace unbraid::kernels {
namespace {

/// Calls body with `count`, which is 1 to `limit`, as a compile-time constant.
template <int limit, class Body>
[[gnu::always_inline]] inline void with_constant(Size count, Body&& body) {
  unroll<limit>([&](auto index) {
    if (count == index + 1) body(std::integral_constant<int, index + 1>{});
  });
}

// ---- Projection: `height` output rows by `width` vectors stay in registers.

constexpr int kProjectHeight = 6;
constexpr int kProjectWidth = kRegisters / 8;

template <class Real, int height, int width>
[[gnu::always_inline]] inline void project_block(const Real* matrix, const Strips<Real>& in, Size t,
                                                 Real* out, Size out_stride) {
  const Real* column[width];
  unroll<width>([&](auto v) {
    const Size sample = t + v * kLanes<Real>;
    column[v] = in.data + sample / kStrip * in.strip_stride + sample % kStrip;
  });
  Batch<Real> sum[height][width];
  unroll<height * width>([&](auto e) { sum[e / width][e % width] = Real(0); });
  const Size depth = in.rows;
  const Size step = in.row_stride;
#pragma GCC unroll 2
  for (Size k = 0; k < depth; ++k) {
    Batch<Real> x[width];
    unroll<width>([&](auto v) { x[v] = Batch<Real>::load_unaligned(column[v] + k * step); });
    unroll<height>([&](auto i) {
      const Batch<Real> weight(matrix[i * depth + k]);
      unroll<width>([&](auto v) { sum[i][v] = xsimd::fma(weight, x[v], sum[i][v]); });
    });
  }
  unroll<height * width>([&](auto e) {
    sum[e / width][e % width].store_unaligned(out + e / width * out_stride + t +
                                              e % width * kLanes<Real>);
  });
}

template <class Real, int width>
void project_columns(const Real* matrix, Strips<Real> in, Size t, Rows<Real> out) {
  // Whole strips come from main memory: fetch later ones a little with each block of rows.
  constexpr Size kStripsAtOnce = (width * kLanes<Real> + kStrip - 1) / kStrip;
  const bool from_memory = in.row_stride == kStrip;
  const Real* ahead = in.data + (t / kStrip + 2 * kStripsAtOnce) * in.strip_stride;
  Size i = 0;
  for (; i + kProjectHeight <= out.count; i += kProjectHeight) {
    if (from_memory) {
      unroll<kProjectHeight * kStripsAtOnce>(
          [&](auto line) { __builtin_prefetch(ahead + (i * kStripsAtOnce + line) * kStrip); });
    }
    project_block<Real, kProjectHeight, width>(matrix + i * in.rows, in, t,
                                               out.data + i * out.stride, out.stride);
  }
  with_constant<kProjectHeight - 1>(out.count - i, [&](auto height) {
    project_block<Real, height, width>(matrix + i * in.rows, in, t, out.data + i * out.stride,
                                       out.stride);
  });
}

// With few rows a block is too short to repay its set-up, so the matrix stays in registers.
template <class Real, int depth>
void project_narrow(const Real* matrix, Strips<Real> in, Size length, Rows<Real> out) {
  for (Size i = 0; i < out.count; ++i) {
    Batch<Real> weight[depth];
    unroll<depth>([&](auto k) { weight[k] = matrix[i * depth + k]; });
    const Real* strip = in.data;
    Real* row = out.data + i * out.stride;
    for (Size t = 0; t < length; t += kStrip, strip += in.strip_stride) {
      unroll<kStrip / kLanes<Real>>([&](auto v) {
        const Real* x = strip + v * kLanes<Real>;
        Batch<Real> sum = weight[0] * Batch<Real>::load_unaligned(x);
        unroll<depth - 1>([&](auto k) {
          sum = xsimd::fma(weight[k + 1], Batch<Real>::load_unaligned(x + (k + 1) * in.row_stride),
                           sum);
        });
        sum.store_unaligned(row + t + v * kLanes<Real>);
      });
    }
  }
}

template <class Real>
void project(const Real* matrix, Strips<Real> in, Size length, Rows<Real> out) {
  constexpr int kNarrow = 4;
  if (in.rows <= kNarrow) {
    with_constant<kNarrow>(
        in.rows, [&](auto depth) { project_narrow<Real, depth>(matrix, in, length, out); });
    return;
  }
  constexpr Size kStep = kProjectWidth * kLanes<Real>;
  Size t = 0;
  for (; t + kStep <= length; t += kStep) project_columns<Real, kProjectWidth>(matrix, in, t, out);
  for (; t < length; t += kLanes<Real>) project_columns<Real, 1>(matrix, in, t, out);
}

// ---- Outer products: `height` × `width` dot products at once, each reduced once a tile.

constexpr int kOuterHeight = kRegisters == 32 ? 6 : 3;
constexpr int kOuterWidth = 4;

/// sums[j] += the sum of the lanes of v[j], for four vectors at the price of about one.
template <std::size_t... lane>
[[gnu::always_inline]] inline void add_four_totals(const Floats* v, double* sums,
                                                   std::index_sequence<lane...> /*lanes*/) {
  constexpr std::size_t kCount = sizeof...(lane);
  // In each group of four lanes: (a0 + a1, a2 + a3, b0 + b1, b2 + b3).
  const auto add_neighbours = [](auto a, auto b) {
    return __builtin_shufflevector(a, b, (lane / 4 * 4 + lane % 2 * 2 + lane / 2 % 2 * kCount)...) +
           __builtin_shufflevector(a, b,
                                   (lane / 4 * 4 + lane % 2 * 2 + lane / 2 % 2 * kCount + 1)...);
  };
  const auto groups = add_neighbours(add_neighbours(to_native(v[0]), to_native(v[1])),
                                     add_neighbours(to_native(v[2]), to_native(v[3])));
  Quad<float> totals = __builtin_shufflevector(groups, groups, 0, 1, 2, 3);
  unroll<kCount / 4 - 1>([&](auto group) {
    constexpr int kFirst = 4 * group + 4;
    totals += __builtin_shufflevector(groups, groups, kFirst, kFirst + 1, kFirst + 2, kFirst + 3);
  });
  store_quad(load_quad(sums) + __builtin_convertvector(totals, Quad<double>), sums);
}

template <class Real, int height, int width>
[[gnu::always_inline]] inline void outer_block(const Real* a, Size a_stride, const Real* b,
                                               Size b_stride, Size length, double* sums,
                                               Size sums_stride) {
  Batch<Real> sum[height][width];
  unroll<height * width>([&](auto e) { sum[e / width][e % width] = Real(0); });
  for (Size t = 0; t < length; t += kLanes<Real>) {
    Batch<Real> x[height];
    unroll<height>([&](auto i) { x[i] = Batch<Real>::load_unaligned(a + i * a_stride + t); });
    unroll<width>([&](auto j) {
      auto y = Batch<Real>::load_unaligned(b + j * b_stride + t);
      keep_in_register(y);
      unroll<height>([&](auto i) { sum[i][j] = xsimd::fma(x[i], y, sum[i][j]); });
    });
  }
  unroll<height>([&](auto i) {
    double* row = sums + i * sums_stride;
    if constexpr (std::is_same_v<Real, float> && width == 4) {
      add_four_totals(sum[i], row, std::make_index_sequence<kLanes<float>>{});
    } else {
      unroll<width>([&](auto j) { row[j] += xsimd::reduce_add(sum[i][j]); });
    }
  });
}

/// `width` rows of b, which stay in the first cache, against rows `first` and later of a.
template <class Real, int width>
void outer_columns(Rows<const Real> a, Size first, const Real* b, Size b_stride, Size length,
                   double* sums, Size sums_stride) {
  Size i = first;
  for (; i + kOuterHeight <= a.count; i += kOuterHeight) {
    outer_block<Real, kOuterHeight, width>(a.data + i * a.stride, a.stride, b, b_stride, length,
                                           sums + i * sums_stride, sums_stride);
  }
  with_constant<kOuterHeight - 1>(a.count - i, [&](auto height) {
    outer_block<Real, height, width>(a.data + i * a.stride, a.stride, b, b_stride, length,
                                     sums + i * sums_stride, sums_stride);
  });
}

template <class Real>
void outer(Rows<const Real> a, Rows<const Real> b, Size length, double* sums, Size sums_stride,
           bool lower_only) {
  for (Size j = 0; j < b.count; j += kOuterWidth) {
    with_constant<kOuterWidth>(smaller(b.count - j, kOuterWidth), [&](auto width) {
      outer_columns<Real, width>(a, lower_only ? j : 0, b.data + j * b.stride, b.stride, length,
                                 sums + j, sums_stride);
    });
  }
}

template <class Real>
void add_outer(Rows<const Real> a, Rows<const Real> b, Size length, double* sums,
               Size sums_stride) {
  outer(a, b, length, sums, sums_stride, false);
}

template <class Real>
void add_gram(Rows<const Real> a, Size length, double* sums, Size sums_stride) {
  outer(a, a, length, sums, sums_stride, true);
}

template <class Real>
void add_row_sums(Rows<const Real> a, Size length, double* sums) {
  constexpr int kParts = kStrip / kLanes<Real>;
  for (Size i = 0; i < a.count; ++i) {
    const Real* row = a.data + i * a.stride;
    Batch<Real> sum[kParts];
    unroll<kParts>([&](auto v) { sum[v] = Real(0); });
    for (Size t = 0; t < length; t += kStrip) {
      unroll<kParts>(
          [&](auto v) { sum[v] += Batch<Real>::load_unaligned(row + t + v * kLanes<Real>); });
    }
    unroll<kParts - 1>([&](auto v) { sum[0] += sum[v + 1]; });
    sums[i] += xsimd::reduce_add(sum[0]);
  }
}

template <class Real>
constexpr ProductKernels<Real> kTable = {project<Real>, add_outer<Real>, add_gram<Real>,
                                         add_row_sums<Real>};

}  // namespace

template <>
const ProductKernels<float>& table_for<ProductKernels<float>, kIsa>() {
  return kTable<float>;
}
template <>
const ProductKernels<double>& table_for<ProductKernels<double>, kIsa>() {
  return kTable<double>;
}

}  // namespace unbraid::kernels
