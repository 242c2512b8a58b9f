// Pauses: stretches, or scattered samples, in which all sources are faint together.
#pragma once

#include "screening/gauge.hpp"

namespace unbraid {

/// The pauses of `x`. The gauge's sample is a part of it.
///
/// A shared pause puts a sharp peak into every density. Unlike a pause of one source, it shows no
/// leak of the others, while each loud sample that happens to cross the peak adds much noise.
template <class Scalar>
Spans pauses_of(const SampleStream& x, const Gauge<Scalar>& gauge, std::uint64_t seed);

/// The stretches in which a shared level rests on a floor far below its mean. They hold only noise,
/// which dividing by the level would raise to the sources' size.
Spans lulls_of(const Loudness& cells, Index n_samples);

}  // namespace unbraid
