// What the order of the samples says about all signals together, whatever the unmixing.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// Whether the held, white, real `z` is a table sorted or grouped along one direction, and has no
/// other memory. Its order then says nothing about the sources, however well it predicts them.
bool is_sorted_table(const Samples& z);

/// The taps of the one prediction error that suits all of the held, white `z`; a single tap where
/// none is worth its cost. Filtering every channel alike leaves the mixing as it is.
Eigen::VectorXd common_filter(const Samples& z);

/// The prediction errors of every signal under `taps`, in memory.
Samples filtered(const Samples& z, const Eigen::VectorXd& taps);

}  // namespace unbraid
