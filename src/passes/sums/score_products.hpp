// The sums of the estimating equations E[φ_i conj(y_j)] = 0, for given scores φ of the signals.
#pragma once

#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

/// ψ(y) = linear · y + a broken line in the squashed value y / (|y| + width).
struct SquashedScore {
  static constexpr Index kIntervals = 512;

  /// Where `y` falls among the intervals: from 0 to just under kIntervals.
  template <class Value>
  static auto place(const Value& y, float width) {
    using std::abs;
    return (y / (abs(y) + width)) * (0.5F * kIntervals - 1e-3F) + 0.5F * kIntervals;
  }

  double width = 1;
  double linear = 1;
  /// The broken line at the ends of the intervals.
  Eigen::VectorXd values = Eigen::VectorXd::Zero(kIntervals + 1);

  auto fields(this auto& self) { return std::tie(self.width, self.linear, self.values); }
};

/// How one signal becomes its score: φ is the adjoint filter applied to g ψ(g e), where e is the
/// filtered signal and g the reciprocal of its local level.
struct SignalScore {
  /// e(t) = Σ_k taps(k) y(t − k).
  Eigen::VectorXcd taps = Eigen::VectorXcd::Ones(1);
  /// False keeps g at 1.
  bool follows_level = false;
  /// One for each row. A complex signal may instead have a single one, of its modulus.
  std::vector<SquashedScore> scores;

  auto fields(this auto& self) { return std::tie(self.taps, self.follows_level, self.scores); }
};

/// The longest filter, less one.
inline constexpr Index kScoreHistory = 32;

/// How many samples after a break only serve as the others' past.
Index history_of(const std::vector<SignalScore>& scores);

/// Sums over the samples, rows × rows or one entry a row.
struct ScoreProducts {
  double count = 0;
  /// Σ φ yᵀ, Σ φ φᵀ, Σ φ and Σ y. The second is zero where there are filters.
  Eigen::MatrixXd products;
  Eigen::MatrixXd score_squares;
  Eigen::VectorXd scores;
  Eigen::VectorXd values;
  /// Σ g²ψ′ (y²)ᵀ, Σ g²ψ′ yᵀ, Σ g²ψ′ and Σ y². Empty unless asked for.
  Eigen::MatrixXd curvatures;
  Eigen::MatrixXd tilts;
  Eigen::VectorXd slopes;
  Eigen::VectorXd squares;
};

ScoreProducts score_products(const Samples& samples, const std::vector<SignalScore>& scores,
                             bool with_curvatures);

/// Samples that share one g.
inline constexpr Index kLevelSpan = 32;

/// g for the `length` samples of one signal's e from `first` on.
float level_gain(kernels::Rows<const float> errors, Index first, Index length);

}  // namespace unbraid
