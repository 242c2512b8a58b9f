// The few huge samples that a diagnosis leaves out.
#pragma once

#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

/// Far above any signal, and with a square that float32 can hold.
inline constexpr double kNoLimit = 1e15;

/// For each row, the size past which a sample is an outlier. A signal has `parts` rows.
/// Independent sources do not peak together, and a source of spikes has more than a few. So a
/// signal that is often far out on its own gets no limit.
Eigen::VectorXd outlier_limits(const SignalRows& held, Index parts, const Execution& execution);

/// The samples at which any row exceeds its limit.
std::vector<Index> outliers_of(const SignalRows& held, const Eigen::VectorXd& limits);

}  // namespace unbraid
