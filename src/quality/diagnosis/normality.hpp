// A smooth test of normality.
#pragma once

#include <Eigen/Core>

namespace unbraid {

inline constexpr double kNormalityDof = 4;

/// About χ² with kNormalityDof degrees of freedom for independent Gaussian values, of any mean and
/// variance.
double normality_statistic(const Eigen::Ref<const Eigen::ArrayXf>& values);

}  // namespace unbraid
