// How far signals are from Gaussian, by their fitted densities.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// The entropy of a Gaussian of unit variance less each signal's own, in nats a real dimension,
/// summed over the signals.
double negentropy(const Samples& signals);

}  // namespace unbraid
