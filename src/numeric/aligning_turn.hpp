// The natural axes of a complex signal.
#pragma once

#include <unbraid/types.hpp>

namespace unbraid {

/// The unit factor that puts the long axis of a non-circular signal on the real one, and a square
/// one's sides along both.
Complex aligning_turn(const Eigen::Ref<const Eigen::RowVectorXf>& real,
                      const Eigen::Ref<const Eigen::RowVectorXf>& imaginary);

}  // namespace unbraid
