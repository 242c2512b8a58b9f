// Refusing a fit's bad input, before any work.
#pragma once

#include <unbraid/options.hpp>

#include "passes/abridged.hpp"

namespace unbraid {

/// `x` with the weights and breaks of `options`. It must outlive the result.
SharedStream validated(const SampleStream& x, const Options& options);

}  // namespace unbraid
