// What a recording needs before a fit, and before a model is used on it.
#pragma once

#include <span>
#include <unbraid/model.hpp>
#include <vector>

namespace unbraid {

/// What one look at every sample shows. NaN is a gap.
template <class Scalar>
struct SampleSurvey {
  /// The stretches in which some channel has a gap, in order.
  std::vector<Span> gaps;
  /// For each channel: how many of its samples are gaps, and how many are infinite.
  std::vector<Index> n_missing;
  std::vector<Index> n_infinite;
  /// Of the samples at which every channel is finite.
  Vector<Scalar> mean;
  std::vector<bool> is_constant;
};

/// Here infinity makes a gap too.
template <class Scalar>
SampleSurvey<Scalar> survey(const BasicSampleSource<Scalar>& x,
                            const ProgressCallback& progress = {});

/// The zero-phase filter of MNE's `raw.filter(edge_hz, None)`.
class HighPass {
 public:
  HighPass(double edge_hz, double sample_rate);

  /// How many samples on each side of a sample its result depends on.
  [[nodiscard]] Index reach() const { return taps_.size() - 1; }

  /// Writes the filtered samples from `first` on into `out`, which is float32 or complex64 with
  /// each sample's channels side by side. Each of `stretches` is filtered alone, and its ends are
  /// extended by odd reflection. Samples outside them give zero.
  void apply(const SampleBlock& x, std::span<const Span> stretches, Index first,
             const OutputBlock& out, int n_threads = 0) const;

 private:
  // From the centre outwards.
  Eigen::VectorXd taps_;
  // Up to this length, a stretch holds nothing below the edge but its mean.
  double short_length_;
};

/// The rank of `filtered`, less the directions that held only rounding in `stored`, and hold no
/// more now. A filter hides the steps that values were stored in, so their noise looks like rank.
/// `stored` may be an excerpt. Gives the number of channels where `stored` has no such direction.
template <class Scalar>
Index rank_before_filtering(const BasicSampleSource<Scalar>& stored,
                            const BasicSampleSource<Scalar>& filtered, int n_threads = 0,
                            const ProgressCallback& progress = {});

/// A factor for each channel that gives every type of sensor a mean variance of 1. `types` holds
/// a number for each channel.
template <class Scalar>
Eigen::VectorXd sensor_gains(const BasicSampleSource<Scalar>& x, std::span<const Index> types,
                             int n_threads = 0, const ProgressCallback& progress = {});

}  // namespace unbraid
