// A check on the models of time, by the sources' values alone.
//
// A model of time leans on the frequencies and moments in which a source is faint, and there sensor
// noise, rounding or the order of a table weigh most. Its description can then be the shorter
// though its sources are blends. Without such a flaw, both have one optimum to within their
// scatter.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// How plain densities judge the unmixing `w` of held samples. Entry (i, j) is about the power of
/// source j in output i; the diagonals are zero.
struct DensityErrors {
  Eigen::ArrayXXd variance;
  /// The squared distance to their optimum, by one Newton step.
  Eigen::ArrayXXd squared_step;

  DensityErrors(const Samples& z, const Eigen::MatrixXd& w);
};

/// Where a row of `by_values` is surely a source and `by_time` does not find it, puts that row in
/// and takes the source out of the others. Both unmix the held `z`. Returns the rows replaced.
std::vector<Index> correct_by_values(Eigen::MatrixXd& by_time, const Eigen::MatrixXd& by_values,
                                     const Samples& z);

/// How many samples `size_correlations` goes by.
inline constexpr Index kSizeSamples = 8192;

/// Between the sizes of each two held signals of unit variance. The diagonal is zero.
Eigen::MatrixXd size_correlations(const Samples& signals);

}  // namespace unbraid
