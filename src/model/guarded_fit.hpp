// A fit that leaves out what would mislead fitted densities: silence, glitches and shared pauses.
#pragma once

#include <unbraid/model.hpp>

#include "runtime/execution.hpp"

namespace unbraid {

/// The components come from the samples that are left. The rest of the model describes all of `x`,
/// unless there were glitches.
template <class Scalar>
BasicModel<Scalar> guarded_fit(const SampleStream& x, Method method, const Options& options,
                               Execution& execution);

}  // namespace unbraid
