// Dependent pairs that are only two sources, turned.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// tan² of the turn that makes a pair independent, for the most dependent pairs; else 0.
/// `strength` is 0 for the pairs that need no look. A complex signal is two rows of `signals`.
Eigen::MatrixXd blend_leaks(const SignalRows& signals, const Eigen::MatrixXd& strength,
                            Execution& execution);

}  // namespace unbraid
