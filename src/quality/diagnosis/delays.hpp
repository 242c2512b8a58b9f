// The verdict on delays and echoes.
//
// An instantaneous mixture of independent sources has real cross-spectra, whatever the unmixing
// matrix, the noise or the number of sources. One source with several directions, such as a heart,
// makes them complex only within its own group. Delays and echoes leave no way to split the outputs
// into groups with real cross-spectra between them.
#pragma once

#include "quality/diagnosis/lagged_coherence.hpp"

namespace unbraid {

/// Whether the signals can be split in two with little lagged coherence across the split.
/// `coherence` is that of `signals`.
bool is_instantaneous(const SignalRows& signals, const LaggedCoherence& coherence,
                      Execution& execution);

}  // namespace unbraid
