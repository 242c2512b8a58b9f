// The part of the second moments that lies in a band of frequencies.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// E[b bᵀ] of the rows, where b is y between `low` and `high` cycles a sample: at both signs for
/// real signals, at the given ones for complex. `frame` is a power of two, at least 32, and
/// resolves frequencies 1 / frame apart.
Eigen::MatrixXd band_moments(const Samples& samples, double low, double high, Index frame);

}  // namespace unbraid
