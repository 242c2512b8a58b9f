// The caller's weights and breaks, as part of the samples.
#pragma once

#include "passes/abridged.hpp"

namespace unbraid {

/// `x` less its samples of no weight, with the other weights and the breaks as its timeline.
/// Refuses weights and breaks that do not fit. `x` must outlive the result.
SharedStream weighed(const SampleStream& x, const Eigen::VectorXd& sample_weight,
                     std::vector<Index> breaks);

}  // namespace unbraid
