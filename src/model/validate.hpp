// What a fit refuses.
#pragma once

#include <unbraid/options.hpp>
#include <unbraid/sample_source.hpp>

namespace unbraid {

/// Everything that can be refused before a sample is read.
void validate(const SampleStream& x, const Options& options);

}  // namespace unbraid
