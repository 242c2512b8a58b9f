// What the signals' own memory does to the statistic of a pair of independent signals.
//
// In orthonormal functions u_a and v_b of the two signals' cells, the statistic is close to
// T Σ_ab mean(u_a v_b)². Each term is χ²₁ times Σ_τ r_a(τ) r_b(τ), the sum over all lags of the
// product of two autocorrelations, which is also the overlap of two power spectra.
#pragma once

#include <vector>

#include "independence/cell_codes.hpp"
#include "independence/significance.hpp"

namespace unbraid {

class PairLaws {
 public:
  PairLaws(const std::vector<CellCodes>& signals, Execution& execution);

  /// For i > j.
  [[nodiscard]] const WeightedChiSquared& operator()(Index i, Index j) const {
    return laws_[i * (i - 1) / 2 + j];
  }

 private:
  std::vector<WeightedChiSquared> laws_;
};

}  // namespace unbraid
