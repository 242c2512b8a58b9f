// A filter along time for one signal: one real row, or the two rows of a complex signal.
#pragma once

#include <unbraid/types.hpp>

#include "kernels/dispatch.hpp"

namespace unbraid {

/// Both directions write samples [begin, end) of `out`, a multiple of kStrip in all, and read
/// n_taps − 1 samples of `in` beyond those. Nothing needs alignment.
class SignalFilter {
 public:
  /// A real signal sees only the real parts.
  explicit SignalFilter(const Eigen::VectorXcd& taps);

  [[nodiscard]] Index n_taps() const { return taps_.rows(); }

  /// out(t) = Σ_k taps(k) in(t − k).
  void apply(kernels::Rows<const float> in, Index begin, Index end,
             kernels::Rows<float> out) const {
    run(1, in, begin, end, out);
  }

  /// out(t) = Σ_k conj(taps(k)) in(t + k).
  void apply_adjoint(kernels::Rows<const float> in, Index begin, Index end,
                     kernels::Rows<float> out) const {
    run(-1, in, begin, end, out);
  }

 private:
  void run(Index direction, kernels::Rows<const float> in, Index begin, Index end,
           kernels::Rows<float> out) const;

  /// The real parts, the imaginary parts, and those negated.
  Eigen::Matrix<float, Eigen::Dynamic, 3> taps_;
};

}  // namespace unbraid
