// A way to measure any part of a recording against the samples that it was made from.
#pragma once

#include "passes/sums/activity.hpp"
#include "screening/spans.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {

/// Outputs of unit variance on a bounded sample, as they are and after its common filter. At first
/// they are merely white; `turned` makes them a separation.
template <class Scalar>
class Gauge {
 public:
  /// Without `in_order`, there is no filter. `sample` must hold a signal.
  Gauge(SharedStream sample, bool in_order, Execution& execution);

  [[nodiscard]] const SharedStream& sample() const { return sample_; }
  [[nodiscard]] const Whitening<Scalar>& whitening() const { return whitening_; }
  [[nodiscard]] const Eigen::VectorXd& taps() const { return taps_; }
  [[nodiscard]] bool in_order() const { return in_order_; }
  [[nodiscard]] Execution& execution() const { return white_.execution(); }

  /// The outputs on the sample, in memory: as they are, or filtered.
  [[nodiscard]] Samples outputs(bool is_filtered) const;
  /// The outputs of `x`, to be filtered with `taps` if `is_filtered`.
  [[nodiscard]] Samples outputs_of(const SampleStream& x, bool is_filtered) const;
  [[nodiscard]] Loudness loudness(const SampleStream& x, bool is_filtered) const;

  /// The same with these components × channels as its first outputs.
  [[nodiscard]] Gauge turned(const Matrix<Scalar>& components) const;
  /// With a quick separation of the filtered outputs by their higher moments.
  [[nodiscard]] Gauge roughly_separated(std::uint64_t seed) const;

  /// Moves the mean to that under these weights of the sample, which have a mean of 1.
  void centre_by(Eigen::VectorXd weights);

  /// The most that any output's variance is multiplied by, on the samples that `other` whitens.
  [[nodiscard]] double greatest_rise(const Whitening<Scalar>& other) const;

 private:
  SharedStream sample_;
  bool in_order_;
  Whitening<Scalar> whitening_;
  bool is_recentred_ = false;
  Samples white_;
  Eigen::VectorXd taps_;
  Samples errors_;
  Matrix<Scalar> error_covariance_;
  /// Of the white signals, before and after the filter.
  std::array<Matrix<Scalar>, 2> rows_;
};

}  // namespace unbraid
