// How much of each channel is rounding and not signal.
#pragma once

#include "whitening/pilot.hpp"

namespace unbraid {

/// Everything here is in units of each channel's standard deviation.
class Rounding {
 public:
  /// Allows for floating point, in values that lie within about `spread` of ±`offset`.
  Rounding(const Pilot& pilot, const Eigen::VectorXd& offset, const Eigen::VectorXd& spread,
           const Eigen::VectorXd& deviation);

  /// Also allows for integers and text. `step` is Pilot::grid_step or Pilot::grid_bound.
  [[nodiscard]] Rounding with_grids(const Pilot& pilot, const Eigen::VectorXd& deviation,
                                    double (Pilot::*step)(Index) const) const;

  /// Whether the channel only flickers in its last digit.
  [[nodiscard]] bool swamps(Index channel) const;

  /// The most variance that rounding alone gives the signal directionᴴ · channels.
  template <class Scalar>
  [[nodiscard]] double floor_along(const Vector<Scalar>& direction) const {
    const auto steps = direction.cwiseProduct(step_);
    const auto errors = direction.cwiseProduct(arithmetic_);
    return std::max(kOwn * steps.squaredNorm(), kShared * std::norm(steps.sum())) +
           std::max(errors.squaredNorm(), kShared * std::norm(errors.sum()));
  }

 private:
  // In steps squared. Rounding leaves 1/12 and truncation up to 1/3; the rest allows for chance.
  static constexpr double kOwn = 0.4;
  // A rounded reference leaves the same error in every channel.
  static constexpr double kShared = 0.2;

  // The spacing of the values that a channel can take, and the size of arithmetic's errors.
  Eigen::VectorXd step_;
  Eigen::VectorXd arithmetic_;
};

}  // namespace unbraid
