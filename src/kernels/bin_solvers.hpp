// Small complex matrix problems, one for each bin of a strip. Matrices are stored by rows.
#pragma once

#include "kernels/bins.hpp"

namespace unbraid::kernels {

struct BinSolverKernels {
  /// Adds `share` of their mean to the diagonal entries [first, end).
  void (*load_diagonal)(BinValues* matrix, Size size, Size first, Size end, float share);
  /// The first `n_columns` of the Cholesky factor L, in place, with 1 / Lᵢᵢ on the diagonal.
  void (*factor)(BinValues* matrix, Size size, Size n_columns);
  /// From that factor of a covariance: the least-squares prediction of signal `target` from the
  /// first `n_inputs`.
  void (*regress)(const BinValues* factor, Size size, Size n_inputs, Size target, BinValues* taps);
  /// One step of iterative projection (Ono 2011): the filter with the least weighted output that
  /// passes column `source` of `mixing`, and `mixing` again the inverse of all the filters.
  /// The last `n_channels` of the factor's signals are the present frame, and the others its past.
  /// Only with `whole` are the past's taps filled in.
  void (*project)(const BinValues* factor, Size size, Size n_channels, Size source, bool whole,
                  BinValues* mixing, BinValues* taps);
  /// Of a Hermitian matrix, given by its lower triangle and destroyed: the eigenvalues, largest
  /// first, and in `rows` the conjugate eigenvectors.
  void (*eigensystem)(BinValues* matrix, Size size, BinReals* values, BinValues* rows);
  /// out = a · b, of m × k and k × n.
  void (*multiply)(const BinValues* a, const BinValues* b, Size m, Size k, Size n, BinValues* out);
};

}  // namespace unbraid::kernels
