#include "kernels/bin_solvers.hpp"

#include "kernels/bin_vectors.hpp"

namespace unbraid::kernels {
namespace {

// What rounding leaves of a diagonal entry whose signal the others predict in full.
constexpr float kLeastPivot = 2e-7F;
// Jacobi's method converges quadratically: this is enough for float at 32 × 32.
constexpr int kJacobiSweeps = 6;

void load_diagonal(BinValues* matrix, Size size, Size first, Size end, float share) {
  Reals trace = 0.0F;
  for (Size i = first; i < end; ++i) trace = trace + matrix[i * size + i].re;
  for (Size i = first; i < end; ++i) {
    BinReals& entry = matrix[i * size + i].re;
    (entry + trace * (share / static_cast<float>(end - first)) + 1e-12F).store(entry);
  }
}

void factor(BinValues* matrix, Size size, Size n_columns) {
  for (Size j = 0; j < n_columns; ++j) {
    BinValues* pivot_row = matrix + j * size;
    const Reals diagonal = pivot_row[j].re;
    Reals rest = diagonal;
    for (Size k = 0; k < j; ++k) rest = rest - norm(pivot_row[k]);
    const Reals inverse = 1.0F / root(larger(rest, diagonal * kLeastPivot + kTiny));
    inverse.store(pivot_row[j].re);
    for (Size i = j + 1; i < size; ++i) {
      BinValues* row = matrix + i * size;
      Values sum = row[j];
      for (Size k = 0; k < j; ++k) sum = minus_product(sum, row[k], conj(pivot_row[k]));
      scaled(sum, inverse).store(row[j]);
    }
  }
}

/// row ← row · L⁻¹, for the entries [first, end).
void divide_row(const BinValues* factor, Size size, Size first, Size end, BinValues* row) {
  for (Size j = end - 1; j >= first; --j) {
    Values sum = row[j];
    for (Size i = end - 1; i > j; --i) sum = minus_product(sum, row[i], factor[i * size + j]);
    scaled(sum, factor[j * size + j].re).store(row[j]);
  }
}

void regress(const BinValues* factor, Size size, Size n_inputs, Size target, BinValues* taps) {
  for (Size j = 0; j < n_inputs; ++j) taps[j] = factor[target * size + j];
  divide_row(factor, size, 0, n_inputs, taps);
}

// The taps are aᴴ V⁻¹ / √(aᴴ V⁻¹ a), for the column a. The inverse follows by Sherman–Morrison.
void project(const BinValues* factor, Size size, Size n_channels, Size source, bool whole,
             BinValues* mixing, BinValues* taps) {
  const Size past = size - n_channels;
  BinValues* present = taps + past;
  const auto column = [&](Size i, Size j) -> BinValues& { return mixing[i * n_channels + j]; };
  Reals squared = kTiny;
  for (Size i = 0; i < n_channels; ++i) {
    const BinValues* row = factor + (past + i) * size + past;
    Values sum = column(i, source);
    for (Size k = 0; k < i; ++k) sum = minus_product(sum, row[k], present[k]);
    sum = scaled(sum, row[i].re);
    sum.store(present[i]);
    squared = squared + norm(sum);
  }
  const Reals inverse = 1.0F / root(squared);
  for (Size i = 0; i < n_channels; ++i) {
    scaled(conj(present[i]), inverse).store(present[i]);
    scaled(column(i, source), inverse).store(column(i, source));
  }
  for (Size i = 0; i < past; ++i) zero().store(taps[i]);
  divide_row(factor, size, whole ? 0 : past, size, taps);
  for (Size other = 0; other < n_channels; ++other) {
    if (other == source) continue;
    Values leak = zero();
    for (Size i = 0; i < n_channels; ++i) leak = plus_product(leak, present[i], column(i, other));
    for (Size i = 0; i < n_channels; ++i) {
      minus_product(column(i, other), column(i, source), leak).store(column(i, other));
    }
  }
}

/// (a, b) ← (c a − s b, conj(s) a + c b)
[[gnu::always_inline]] inline void turn(BinValues& a, BinValues& b, const Reals& c,
                                        const Values& s) {
  const Values first = a;
  minus_product(scaled(first, c), s, b).store(a);
  plus_product(scaled(b, c), conj(s), first).store(b);
}

void annihilate(BinValues* matrix, Size size, Size p, Size q, BinValues* rows) {
  const Reals upper = matrix[p * size + p].re;
  const Reals lower = matrix[q * size + q].re;
  // What rounding would swamp is dropped, so that it does not shrink into subnormal numbers.
  const Values entry = matrix[p * size + q];
  const Reals floor = (upper * upper + lower * lower) * 1e-20F;
  const Values off = scaled(entry, where_less(norm(entry), floor, 0.0F, 1.0F));
  const Reals gap = (lower - upper) * 0.5F;
  const Reals radius = root(gap * gap + norm(off)) + kTiny;
  const Values tangent = scaled(off, 1.0F / (gap + where_less(gap, 0.0F, 0.0F - radius, radius)));
  const Reals c = 1.0F / root(norm(tangent) + 1.0F);
  const Values s = scaled(tangent, c);
  for (Size k = 0; k < size; ++k) {
    turn(matrix[p * size + k], matrix[q * size + k], c, s);
    turn(rows[p * size + k], rows[q * size + k], c, s);
  }
  for (Size k = 0; k < size; ++k) turn(matrix[k * size + p], matrix[k * size + q], c, conj(s));
  zero().store(matrix[p * size + q]);
  zero().store(matrix[q * size + p]);
}

void eigensystem(BinValues* matrix, Size size, BinReals* values, BinValues* rows) {
  for (Size i = 0; i < size; ++i) {
    for (Size j = 0; j < size; ++j) {
      if (j > i) conj(matrix[j * size + i]).store(matrix[i * size + j]);
      Values(i == j ? 1.0F : 0.0F, 0.0F).store(rows[i * size + j]);
    }
  }
  for (int sweep = 0; sweep < kJacobiSweeps; ++sweep) {
    for (Size p = 0; p < size; ++p) {
      for (Size q = p + 1; q < size; ++q) annihilate(matrix, size, p, q, rows);
    }
  }
  for (Size i = 0; i < size; ++i) values[i] = matrix[i * size + i].re;
  for (Size p = 0; p < size; ++p) {
    for (Size q = p + 1; q < size; ++q) {
      const Reals first = values[p];
      const Reals second = values[q];
      const auto order = [&](BinReals& a, BinReals& b) {
        const Reals kept = a;
        where_less(first, second, b, kept).store(a);
        where_less(first, second, kept, b).store(b);
      };
      order(values[p], values[q]);
      for (Size k = 0; k < size; ++k) {
        order(rows[p * size + k].re, rows[q * size + k].re);
        order(rows[p * size + k].im, rows[q * size + k].im);
      }
    }
  }
}

void multiply(const BinValues* a, const BinValues* b, Size m, Size k, Size n, BinValues* out) {
  for (Size i = 0; i < m; ++i) {
    for (Size j = 0; j < n; ++j) {
      Values sum = zero();
      for (Size l = 0; l < k; ++l) sum = plus_product(sum, a[i * k + l], b[l * n + j]);
      sum.store(out[i * n + j]);
    }
  }
}

constexpr BinSolverKernels kTable = {load_diagonal, factor,      regress,
                                     project,       eigensystem, multiply};

}  // namespace

template <>
const BinSolverKernels& table_for<BinSolverKernels, kIsa>() {
  return kTable;
}

}  // namespace unbraid::kernels
