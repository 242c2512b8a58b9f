#include "kernels/bin_products.hpp"

#include "kernels/bin_vectors.hpp"

namespace unbraid::kernels {
namespace {

// Few enough that the rows stay in the cache, and that sums in float lose little.
constexpr Size kTileFrames = 192;
constexpr int kMostWeights = 4;

struct Block {
  const BinValues* row;
  const BinValues* const* columns;
  const BinReals* const* weights;
  Size first;
  Size end;
  BinValues* sums;
  Size matrix_size;
};

/// One row against `columns` others, for all the weights: each product is formed once.
template <int weights, int columns>
void add_block(const Block& block) {
  for (Size lane = 0; lane < kStrip; lane += kPartWidth) {
    const auto at = [lane](const BinReals& reals) {
      return Floats::load_aligned(reals.lane + lane);
    };
    Floats re[weights][columns];
    Floats im[weights][columns];
    unroll<weights * columns>([&](auto i) {
      re[i / columns][i % columns] = im[i / columns][i % columns] = Floats(0.0F);
    });
    for (Size t = block.first; t < block.end; ++t) {
      const Floats a_re = at(block.row[t].re);
      const Floats a_im = at(block.row[t].im);
      unroll<columns>([&](auto j) __attribute__((always_inline)) {
        const Floats b_re = at(block.columns[j][t].re);
        const Floats b_im = at(block.columns[j][t].im);
        const Floats product_re = xsimd::fma(a_re, b_re, a_im * b_im);
        const Floats product_im = xsimd::fms(a_im, b_re, a_re * b_im);
        unroll<weights>([&](auto n) __attribute__((always_inline)) {
          const Floats weight = at(block.weights[n][t]);
          re[n][j] = xsimd::fma(weight, product_re, re[n][j]);
          im[n][j] = xsimd::fma(weight, product_im, im[n][j]);
        });
      });
    }
    unroll<weights * columns>([&](auto i) {
      BinValues& sum = block.sums[i / columns * block.matrix_size + i % columns];
      (at(sum.re) + re[i / columns][i % columns]).store_aligned(sum.re.lane + lane);
      (at(sum.im) + im[i / columns][i % columns]).store_aligned(sum.im.lane + lane);
    });
  }
}

template <int weights, int columns>
void add_row(Block block, Size n_columns) {
  for (; n_columns >= columns; n_columns -= columns) {
    add_block<weights, columns>(block);
    block.columns += columns;
    block.sums += columns;
  }
  if constexpr (columns > 1) {
    if (n_columns > 0) add_row<weights, columns - 1>(block, n_columns);
  }
}

template <int weights>
void add_row(const Block& block, Size n_columns, Size n_weights) {
  // The sums take the registers that the operands and the weights leave.
  constexpr int kFitting = (kRegisters - 4 - weights) / (2 * weights);
  if (n_weights == weights) {
    add_row<weights, (kFitting < 4 ? kFitting : 4)>(block, n_columns);
  } else if constexpr (weights > 1) {
    add_row<weights - 1>(block, n_columns, n_weights);
  }
}

void covariances(FrameRows<BinValues> x, Size n_columns, FrameRows<BinReals> weights, Size n_frames,
                 BinValues* matrices) {
  const Size size = x.count * x.count;
  __builtin_memset(matrices, 0, weights.count * size * sizeof(BinValues));
  for (Size first = 0; first < n_frames; first += kTileFrames) {
    const Size end = smaller(first + kTileFrames, n_frames);
    for (Size n = 0, group = 0; n < weights.count; n += group) {
      const Size groups_left = (weights.count - n + kMostWeights - 1) / kMostWeights;
      group = (weights.count - n) / groups_left;
      for (Size i = 0; i < x.count; ++i) {
        BinValues* sums = matrices + n * size + i * x.count;
        add_row<kMostWeights>({x.row[i], x.row, weights.row + n, first, end, sums, size},
                              smaller(i + 1, n_columns), group);
      }
    }
  }
}

void filter(FrameRows<BinValues> x, const BinValues* taps, Size n_frames, BinValues* y) {
  constexpr int kFrames = kFrameGroup / kParts;
  for (Size first = 0; first < n_frames; first += kFrames) {
    Values sums[kFrames];
    unroll<kFrames>([&](auto t) { sums[t] = zero(); });
    for (Size i = 0; i < x.count; ++i) {
      const Values tap = taps[i];
      const BinValues* row = x.row[i] + first;
      unroll<kFrames>([&](auto t) { sums[t] = plus_product(sums[t], tap, row[t]); });
    }
    unroll<kFrames>([&](auto t) { sums[t].store(y[first + t]); });
  }
}

constexpr BinProductKernels kTable = {covariances, filter};

}  // namespace

template <>
const BinProductKernels& table_for<BinProductKernels, kIsa>() {
  return kTable;
}

}  // namespace unbraid::kernels
