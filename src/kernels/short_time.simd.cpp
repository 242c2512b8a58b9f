#include "kernels/short_time.hpp"

#include "kernels/simd.hpp"

namespace unbraid::kernels {
namespace {

constexpr int kSide = kLanes<float>;
using Square = Floats[kSide];

template <int offset, int... lane>
[[gnu::always_inline]] inline Floats interleave(Floats a, Floats b,
                                                std::integer_sequence<int, lane...> /*lanes*/) {
  return from_native(__builtin_shufflevector(to_native(a), to_native(b),
                                             (offset + lane / 2 + lane % 2 * kSide)...));
}

[[gnu::always_inline]] inline void transpose(Square& rows) {
  constexpr auto kAll = std::make_integer_sequence<int, kSide>{};
  unroll<__builtin_ctz(kSide)>([&](auto /*round*/) __attribute__((always_inline)) {
    Square next;
    unroll<kSide / 2>([&](auto i) __attribute__((always_inline)) {
      next[2 * i] = interleave<0>(rows[i], rows[i + kSide / 2], kAll);
      next[2 * i + 1] = interleave<kSide / 2>(rows[i], rows[i + kSide / 2], kAll);
    });
    unroll<kSide>([&](auto i) __attribute__((always_inline)) { rows[i] = next[i]; });
  });
}

/// Calls put(i, column i) of the square whose rows are get(0), get(1), ...
template <class Get, class Put>
[[gnu::always_inline]] inline void transposed(Get get, Put put) {
  Square rows;
  unroll<kSide>([&](auto i) __attribute__((always_inline)) { rows[i] = get(i); });
  transpose(rows);
  unroll<kSide>([&](auto i) __attribute__((always_inline)) { put(i, rows[i]); });
}

[[gnu::always_inline]] inline Floats at(const BinReals& reals, Size lane) {
  return Floats::load_aligned(reals.lane + lane);
}

void cut(const FrameBatch& batch, const float* signal) {
  const Size hop = batch.hop;
  for (Size n = 0; n < batch.frame; n += kSide) {
    BinValues* points = batch.points + n;
    const float* window = batch.window + 2 * n;
    for (Size lane = 0; lane < kStrip; lane += kSide) {
      const float* first = signal + lane * hop + n;
      const float* second = first + kStrip * hop;
      Square real;
      transposed([&](Size t) { return Floats::load_unaligned(first + t * hop); },
                 [&](Size i, Floats a) { real[i] = a; });
      transposed([&](Size t) { return Floats::load_unaligned(second + t * hop); },
                 [&](Size i, Floats b) {
                   const float c = window[2 * i];
                   const float s = window[2 * i + 1];
                   (real[i] * c - b * s).store_aligned(points[i].re.lane + lane);
                   (real[i] * s + b * c).store_aligned(points[i].im.lane + lane);
                 });
    }
  }
  __builtin_memset(batch.points + batch.frame, 0, (batch.length - batch.frame) * sizeof(BinValues));
}

// Of the signal a + ib, bin k holds A + iB, and its mirror image conj(A) + i conj(B).
void unpack(const FrameBatch& batch, BinValues* spectra, Size stride, Size count) {
  const BinValues* last = batch.points + batch.length - 1;
  for (Size k = 0; k < batch.length / 2; k += kSide) {
    const auto up = [&](Size i) -> const BinValues& { return batch.points[batch.places[k + i]]; };
    const auto down = [&](Size i) -> const BinValues& { return *(last - batch.places[k + i]); };
    BinValues* frames = spectra + k / kStrip * stride;
    const auto into = [&](Size first, BinReals BinValues::* part) {
      return [=](Size t, Floats bins) {
        if (first + t < count) bins.store_aligned((frames[first + t].*part).lane + k % kStrip);
      };
    };
    for (Size t = 0; t < kStrip; t += kSide) {
      transposed([&](Size i) { return at(up(i).re, t) + at(down(i).re, t); },
                 into(t, &BinValues::re));
      transposed([&](Size i) { return at(up(i).im, t) - at(down(i).im, t); },
                 into(t, &BinValues::im));
      transposed([&](Size i) { return at(up(i).im, t) + at(down(i).im, t); },
                 into(kStrip + t, &BinValues::re));
      transposed([&](Size i) { return at(down(i).re, t) - at(up(i).re, t); },
                 into(kStrip + t, &BinValues::im));
    }
  }
}

// The conjugate of that spectrum, whose forward transform is a − ib.
void pack(const FrameBatch& batch, const BinValues* spectra, Size stride, Size count) {
  for (Size k = 0; k < batch.length / 2; k += kSide) {
    BinValues* up = batch.points + k;
    BinValues* down = batch.points + batch.length - 1 - k;
    const BinValues* frames = spectra + k / kStrip * stride;
    const auto from = [&](Size first, BinReals BinValues::* part) {
      return [=](Size t) {
        return first + t < count ? at(frames[first + t].*part, k % kStrip) : Floats(0.0F);
      };
    };
    for (Size t = 0; t < kStrip; t += kSide) {
      Square a;
      const auto keep = [&](Size i, Floats value) { a[i] = value; };
      transposed(from(t, &BinValues::re), keep);
      transposed(from(kStrip + t, &BinValues::im), [&](Size i, Floats b) {
        (a[i] - b).store_aligned(up[i].re.lane + t);
        (a[i] + b).store_aligned((down - i)->re.lane + t);
      });
      transposed(from(t, &BinValues::im), keep);
      transposed(from(kStrip + t, &BinValues::re), [&](Size i, Floats b) {
        (-a[i] - b).store_aligned(up[i].im.lane + t);
        (a[i] - b).store_aligned((down - i)->im.lane + t);
      });
    }
  }
}

void overlap_add(const FrameBatch& batch, float* signal) {
  const Size hop = batch.hop;
  for (Size n = 0; n < batch.frame; n += kSide) {
    const auto point = [&](Size i) -> const BinValues& {
      return batch.points[batch.places[n + i]];
    };
    const float* window = batch.window + 2 * n;
    const auto onto = [&](Size first) {
      return [=](Size t, Floats samples) {
        float* to = signal + (first + t) * hop + n;
        (Floats::load_unaligned(to) + samples).store_unaligned(to);
      };
    };
    for (Size t = 0; t < kStrip; t += kSide) {
      transposed(
          [&](Size i) {
            return at(point(i).re, t) * window[2 * i] - at(point(i).im, t) * window[2 * i + 1];
          },
          onto(t));
      transposed(
          [&](Size i) {
            return at(point(i).re, t) * -window[2 * i + 1] - at(point(i).im, t) * window[2 * i];
          },
          onto(kStrip + t));
    }
  }
}

constexpr ShortTimeKernels kTable = {cut, unpack, pack, overlap_add};

}  // namespace

template <>
const ShortTimeKernels& table_for<ShortTimeKernels, kIsa>() {
  return kTable;
}

}  // namespace unbraid::kernels
