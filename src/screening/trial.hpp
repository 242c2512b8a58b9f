// Loud stretches that fill a direction: a source with rare events, or an artefact that would take a
// real source's place? Only fits with them and without them can tell.
#pragma once

#include <unbraid/options.hpp>

#include "screening/loud_stretches.hpp"

namespace unbraid {

/// Stretches fill a direction if they multiply its variance by this.
inline constexpr double kFilling = 2;

/// Those of the `accused` stretches of `x` that must still go. `with` and `rest` are gauges of a
/// sample that holds some of them, and of the same without them.
template <class Scalar>
LoudStretches put_on_trial(const SharedStream& x, const LoudStretches& accused,
                           const Gauge<Scalar>& with, const Gauge<Scalar>& rest,
                           const Options& options);

}  // namespace unbraid
