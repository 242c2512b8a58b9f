// Putting whole bands in order. Bin by bin that fails, since a wrong band agrees with itself.
#pragma once

#include <unbraid/types.hpp>

namespace unbraid::rooms {

/// `courses` has a column for each strip: the course over time of one source after the other.
/// Returns sources × strips: which of a strip's sources should take each place.
Matrix<Index> order_bands(const Eigen::MatrixXf& courses, Index n_sources);

}  // namespace unbraid::rooms
