// Samples and stretches that are much louder than their surroundings.
#pragma once

#include "screening/gauge.hpp"

namespace unbraid {

struct LoudStretches {
  /// The foreign ones, which cost less as one event than as values of the gauge's outputs. A blink,
  /// which is in one output, does not; a movement, which is in most, does.
  Spans spans;
  /// How many of their samples are past kFarPower.
  Index n_far = 0;
  /// Those, and all others that get past kFarPower. With few outputs, any event is in most.
  Spans suspects = {};
  /// All that are loud.
  Spans every = {};
};

/// Where the gauge is not `in_order`, only single far samples are sought: the densities of such a
/// method hold the others in their tails.
template <class Scalar>
LoudStretches loud_stretches(const SharedStream& x, const Gauge<Scalar>& gauge);

}  // namespace unbraid
