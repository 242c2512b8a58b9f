// Looking at single values of a block: for small pilots, and for naming a bad value.
#pragma once

#include <string_view>
#include <unbraid/sample_source.hpp>

namespace unbraid {

/// Samples × rows; a complex channel gives two columns, real then imaginary.
Eigen::MatrixXd real_columns(const SampleBlock& block);

/// Refuses the first NaN or infinity by its place. A slow scan: for use once a result is not
/// finite. `column` is what the message calls a channel.
void require_finite(const SampleStream& x, std::string_view column = "channel");

}  // namespace unbraid
