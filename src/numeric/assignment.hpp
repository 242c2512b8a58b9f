// Pairing rows with columns.
#pragma once

#include <unbraid/types.hpp>
#include <vector>

namespace unbraid {

/// A different column for each row, with the highest total of the finite `score`. Where there are
/// more rows than columns, those left over get −1.
std::vector<Index> best_assignment(const Eigen::MatrixXd& score);

}  // namespace unbraid
