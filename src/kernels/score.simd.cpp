#include "kernels/score.hpp"

#include "kernels/float_math.hpp"

namespace unbraid::kernels {
namespace {

using Ints = Batch<std::int32_t>;
// Samples between two foldings of the float sums into double.
constexpr Size kRun = 64 * kWidth;

[[gnu::always_inline]] inline Ints bin_of(Floats y, float centre, float scale) {
  static_assert(kBinsPerOctave == 1 << 6);
  const Floats v = y - centre;
  const Ints bits =
      xsimd::bitwise_cast<std::int32_t>(xsimd::fma(xsimd::abs(v), Floats(scale), Floats(1.0F)));
  // The mask keeps a NaN within the table too.
  const Ints outward = xsimd::min(((bits & 0x7FFFFFFF) >> 17) - (127 << 6), Ints(kBins / 2 - 1));
  return (outward ^ (xsimd::bitwise_cast<std::int32_t>(v) >> 31)) + kBins / 2;
}

/// f, f′ and F at one vector. F is `loss` + log(`factor`) / a: a run's factors share one logarithm.
struct Values {
  Floats score, slope, loss, factor = 1.0F;
};

/// With e = exp(−2a|y|).
[[gnu::always_inline]] inline Values tanh_values(Floats y, Floats e, float alpha) {
  const Floats mean = xsimd::fma(e, Floats(0.5F), Floats(0.5F));
  const Floats t = (1.0F - mean) / mean;
  return {t ^ xsimd::bitofsign(y), xsimd::fnma(t * alpha, t, Floats(alpha)), xsimd::abs(y), mean};
}

/// With e = exp(−a y²/2).
[[gnu::always_inline]] inline Values gauss_values(Floats y, Floats e, float alpha) {
  return {y * e, xsimd::fnma(y * y * alpha, e, e), e * (-1 / alpha)};
}

[[gnu::always_inline]] inline Values cube_values(Floats y) {
  const Floats u = y * y;
  return {u * y, u * 3.0F, u * u * 0.25F};
}

/// `count` quads from quad(first), ... side by side.
template <int count, int first = 0, class Load>
[[gnu::always_inline]] inline auto join_quads(const Load& quad) {
  if constexpr (count == 1) {
    return quad(first);
  } else {
    return [&]<int... lane>(std::integer_sequence<int, lane...>) __attribute__((always_inline)) {
      return __builtin_shufflevector(join_quads<count / 2, first>(quad),
                                     join_quads<count / 2, first + count / 2>(quad), lane...);
    }(std::make_integer_sequence<int, 4 * count>{});
  }
}

/// Lanes p0 to p3 of each quad of (a, b), where 4 to 7 name those of b.
template <int p0, int p1, int p2, int p3, class Vector>
[[gnu::always_inline]] inline Vector within_quads(Vector a, Vector b) {
  return [&]<int... lane>(std::integer_sequence<int, lane...>) __attribute__((always_inline)) {
    constexpr int kPick[] = {p0, p1, p2, p3};
    return __builtin_shufflevector(
        a, b, (lane / 4 * 4 + kPick[lane % 4] % 4 + kPick[lane % 4] / 4 * kWidth)...);
  }(std::make_integer_sequence<int, kWidth>{});
}

// A piece is one quad, so loading and transposing beats four gathers.
[[gnu::always_inline]] inline Values table_values(Floats y, const std::int32_t* bins,
                                                  const ScoreTable& table) {
  const auto pieces = [&](int k) __attribute__((always_inline)) {
    return join_quads<kWidth / 4>([&](int quad) __attribute__((always_inline)) {
      return load_quad(&table.pieces[table.piece_of_bin[bins[4 * quad + k]]].start);
    });
  };
  const auto p0 = pieces(0), p1 = pieces(1), p2 = pieces(2), p3 = pieces(3);
  const auto low01 = within_quads<0, 4, 1, 5>(p0, p1), high01 = within_quads<2, 6, 3, 7>(p0, p1);
  const auto low23 = within_quads<0, 4, 1, 5>(p2, p3), high23 = within_quads<2, 6, 3, 7>(p2, p3);
  const Floats d = y - from_native(within_quads<0, 1, 4, 5>(low01, low23));
  const Floats score = from_native(within_quads<2, 3, 6, 7>(low01, low23));
  const Floats slope = from_native(within_quads<0, 1, 4, 5>(high01, high23));
  const Floats loss = from_native(within_quads<2, 3, 6, 7>(high01, high23));
  return {xsimd::fma(slope, d, score), slope,
          xsimd::fma(xsimd::fma(slope, d * 0.5F, score), d, loss)};
}

template <ScoreShape shape, bool is_weighted>
void apply_run(const RowScore score, const float* y, const float* weight, Size length, float* psi,
               float* slope, RowSums& sums) {
  const Size end = padded(length);
  // Two short loops overlap their iterations far better than one with a long chain.
  [[maybe_unused]] alignas(64) std::int32_t bins[kRun];
  [[maybe_unused]] alignas(64) float decays[kRun];
  for (Size t = 0; t < end; t += kWidth) {
    [[maybe_unused]] const Floats x = Floats::load_aligned(y + t);
    if constexpr (shape == ScoreShape::tanh) {
      exp2_negative(xsimd::abs(x) * (-2 * kLog2E * score.alpha)).store_aligned(decays + t);
    } else if constexpr (shape == ScoreShape::gauss) {
      exp2_negative(x * x * (-0.5F * kLog2E * score.alpha)).store_aligned(decays + t);
    } else if constexpr (shape == ScoreShape::table) {
      bin_of(x, score.table.centre, score.table.scale).store_aligned(bins + t);
    }
  }
  Floats loss = 0.0F, factor = 1.0F, scores = 0.0F, slopes = 0.0F, power = 0.0F, count = 0.0F;
  for (Size t = 0; t < end; t += kWidth) {
    const Floats x = Floats::load_aligned(y + t);
    Values f;
    if constexpr (shape == ScoreShape::tanh)
      f = tanh_values(x, Floats::load_aligned(decays + t), score.alpha);
    if constexpr (shape == ScoreShape::gauss)
      f = gauss_values(x, Floats::load_aligned(decays + t), score.alpha);
    if constexpr (shape == ScoreShape::cube) f = cube_values(x);
    if constexpr (shape == ScoreShape::table) f = table_values(x, bins + t, score.table);
    Floats weighted_x = x, linear = score.linear;
    if constexpr (is_weighted) {
      const Floats w = load(weight + t);
      if constexpr (shape == ScoreShape::tanh) f.loss += xsimd::log(f.factor) * (1 / score.alpha);
      f = {f.score * w, f.slope * w, f.loss * w};
      weighted_x *= w;
      linear *= w;
      count += w;
    }
    xsimd::fma(f.score, Floats(score.gain), weighted_x * score.linear).store_aligned(psi + t);
    if (slope != nullptr) {
      xsimd::fma(f.slope, Floats(score.gain), linear).store_aligned(slope + t);
    }
    if (t + kWidth > length) [[unlikely]] {
      f.loss = first_lanes(length - t, f.loss, 0);
      f.score = first_lanes(length - t, f.score, 0);
      f.slope = first_lanes(length - t, f.slope, 0);
      f.factor = first_lanes(length - t, f.factor, 1);
    }
    loss += f.loss;
    if constexpr (shape == ScoreShape::table) scores += f.score;
    slopes += f.slope;
    power = xsimd::fma(x, weighted_x, power);
    if constexpr (shape == ScoreShape::tanh) factor *= f.factor;
  }
  if constexpr (shape == ScoreShape::tanh) loss += xsimd::log(factor) * (1 / score.alpha);
  const double squares = xsimd::reduce_add(power);
  sums.loss +=
      static_cast<double>(score.gain) * xsimd::reduce_add(loss) + score.linear * squares / 2;
  sums.slope +=
      static_cast<double>(score.gain) * xsimd::reduce_add(slopes) +
      score.linear * (is_weighted ? xsimd::reduce_add(count) : static_cast<double>(length));
  sums.score += xsimd::reduce_add(scores);
  sums.power += squares;
}

template <bool is_weighted>
auto run_of(ScoreShape shape) {
  return shape == ScoreShape::tanh    ? apply_run<ScoreShape::tanh, is_weighted>
         : shape == ScoreShape::gauss ? apply_run<ScoreShape::gauss, is_weighted>
         : shape == ScoreShape::cube  ? apply_run<ScoreShape::cube, is_weighted>
                                      : apply_run<ScoreShape::table, is_weighted>;
}

RowSums apply(const RowScore& score, const float* y, const float* weight, Size length, float* psi,
              float* slope) {
  const auto run = weight != nullptr ? run_of<true>(score.shape) : run_of<false>(score.shape);
  RowSums sums = {0, 0, 0, 0};
  for (Size t = 0; t < length; t += kRun) {
    run(score, y + t, weight != nullptr ? weight + t : nullptr, smaller(kRun, length - t), psi + t,
        slope != nullptr ? slope + t : nullptr, sums);
  }
  return sums;
}

void modulus(const float* re, const float* im, Size length, float* radius) {
  for (Size t = 0; t < padded(length); t += kWidth) {
    const Floats a = Floats::load_aligned(re + t), b = Floats::load_aligned(im + t);
    xsimd::sqrt(xsimd::fma(a, a, xsimd::fma(b, b, Floats(1e-10F)))).store_aligned(radius + t);
  }
}

// The Hessian of G(|y|) is ψ′ along y, and ψ / |y| across it.
void spread_radial(Rows<const float> y, const float* radius, Size length, Rows<float> psi,
                   Rows<float> slope, double* sums) {
  Floats totals[5] = {0.0F, 0.0F, 0.0F, 0.0F, 0.0F};
  for (Size t = 0; t < padded(length); t += kWidth) {
    const Floats re = Floats::load_aligned(y.data + t);
    const Floats im = Floats::load_aligned(y.data + y.stride + t);
    const Floats inverse = 1.0F / Floats::load_aligned(radius + t);
    Floats across = Floats::load_aligned(psi.data + t) * inverse;
    if (t + kWidth > length) across = first_lanes(length - t, across, 0);
    const Floats excess = (Floats::load_aligned(slope.data + t) - across) * inverse * inverse;
    const Floats terms[5] = {re * re, im * im, xsimd::fma(excess, re * re, across),
                             xsimd::fma(excess, im * im, across), excess * re * im};
    (across * re).store_aligned(psi.data + t);
    (across * im).store_aligned(psi.data + psi.stride + t);
    terms[2].store_aligned(slope.data + t);
    terms[3].store_aligned(slope.data + slope.stride + t);
    unroll<5>([&](auto k) { totals[k] += terms[k]; });
  }
  unroll<5>([&](auto k) { sums[k] += xsimd::reduce_add(totals[k]); });
}

void count_bins(float centre, float scale, const float* y, const float* weight, Size length,
                double* counts) {
  alignas(64) std::int32_t bins[kRun];
  for (Size first = 0; first < length; first += kRun) {
    const Size count = smaller(kRun, length - first);
    for (Size t = 0; t < count; t += kWidth) {
      bin_of(Floats::load_aligned(y + first + t), centre, scale).store_aligned(bins + t);
    }
    for (Size t = 0; t < count; ++t) counts[bins[t]] += weight != nullptr ? weight[first + t] : 1;
  }
}

}  // namespace

template <>
const ScoreKernels& table_for<ScoreKernels, kIsa>() {
  static constexpr ScoreKernels kTable = {apply, modulus, spread_radial, count_bins};
  return kTable;
}

}  // namespace unbraid::kernels
