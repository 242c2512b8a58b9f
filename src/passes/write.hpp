// Writing samples out.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// `Samples::write`, which also tells whether the first row was finite. A projection spreads any
/// NaN or infinity to that row, so this checks the input without another pass.
bool write_is_finite(const Samples& samples, const OutputBlock& out,
                     const Eigen::VectorXd& offset = {},
                     Samples::Write mode = Samples::Write::assign);

/// `x` in `out`, which has its shape.
void copy_samples(const SampleStream& x, const OutputBlock& out, Execution& execution);

}  // namespace unbraid
