#include "whitening/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace unbraid {
namespace {

constexpr double kEpsilon32 = std::numeric_limits<float>::epsilon();
constexpr double kEpsilon64 = std::numeric_limits<double>::epsilon();

// As shares of the variance: float32 at some earlier stage, which no longer shows in the values,
// and each term of a float32 sum over the channels. Values that still are float32 get more room.
constexpr double kPastRounding = 2e-13;
constexpr double kPastSumming = kEpsilon32 * kEpsilon32 / 2;
constexpr double kSumming = 4 * kEpsilon32 * kEpsilon32;
// No channel that counts as rounded has a step above this share of its deviation.
constexpr double kCoarsestStep = 0.3;

}  // namespace

Rounding::Rounding(const Pilot& pilot, const Eigen::VectorXd& offset, const Eigen::VectorXd& spread,
                   const Eigen::VectorXd& deviation)
    : step_(Eigen::VectorXd::Zero(deviation.size())), arithmetic_(step_) {
  const Index parts = pilot.centre.size() / deviation.size();
  const auto n_terms = static_cast<double>(deviation.size());
  for (Index c = 0; c < deviation.size(); ++c) {
    if (deviation(c) == 0) continue;
    const bool single = pilot.is_single_precision(parts * c);
    // float64 gets room for a filter's errors on top of the offset's last digit.
    const double precision = single ? kEpsilon32 : 16 * kEpsilon64;
    if (offset(c) > 0) step_(c) = std::ldexp(precision, std::ilogb(offset(c))) / deviation(c);
    const double share = kPastRounding + n_terms * (single ? kSumming : kPastSumming);
    arithmetic_(c) = std::sqrt(share) * spread(c) / deviation(c);
  }
}

Rounding Rounding::with_grids(const Pilot& pilot, const Eigen::VectorXd& deviation,
                              double (Pilot::*step)(Index) const) const {
  const Index parts = pilot.centre.size() / deviation.size();
  Rounding rounding = *this;
  for (Index c = 0; c < deviation.size(); ++c) {
    if (deviation(c) == 0) continue;
    const double size =
        std::hypot((pilot.*step)(parts * c), parts == 2 ? (pilot.*step)(2 * c + 1) : 0);
    rounding.step_(c) = std::max(step_(c), std::min(size / deviation(c), kCoarsestStep));
  }
  return rounding;
}

bool Rounding::swamps(Index channel) const { return kOwn * step_(channel) * step_(channel) >= 1; }

}  // namespace unbraid
