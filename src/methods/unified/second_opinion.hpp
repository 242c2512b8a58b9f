// A check on the models of time, by the sources' values alone.
//
// A model of time leans on the frequencies and moments in which a source is faint, and there sensor
// noise, rounding or the order of a table weigh most. Its description can then be the shorter
// though its sources are blends. Without such a flaw, both have one optimum to within their
// scatter.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// The rows of `by_values` whose outputs are far from Gaussian all through the held `z`, such as
/// heartbeats, blinks and tones. Made orthonormal.
Eigen::MatrixXd recurring_rows(const Eigen::MatrixXd& by_values, const Samples& z);

/// `w`, with every output uncorrelated with those that are far from Gaussian on the held `z`.
Eigen::MatrixXd cleared_of_events(Eigen::MatrixXd w, const Samples& z);

/// Where a row of `by_values` is surely a source and `by_time` does not find it, puts that row in
/// and takes the source out of the others. Both unmix the held `z`. Returns the rows replaced.
std::vector<Index> correct_by_values(Eigen::MatrixXd& by_time, const Eigen::MatrixXd& by_values,
                                     const Samples& z);

/// How many samples `size_correlations` goes by.
inline constexpr Index kSizeSamples = 8192;

/// Between the sizes of each two held signals of unit variance. The diagonal is zero.
Eigen::MatrixXd size_correlations(const Samples& signals);

}  // namespace unbraid
