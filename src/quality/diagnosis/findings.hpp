// From the measurements to what a user should know and do.
#pragma once

#include <unbraid/diagnosis.hpp>

#include "quality/diagnosis/separation.hpp"

namespace unbraid {

/// What is known of how a matrix came about.
struct Origin {
  bool converged = true;
  bool may_use_time = true;
  /// Whether the method fits each source's density, so that no other is likely to do better.
  bool is_efficient = false;
};

/// Everything in `diagnosis` but the findings is filled in.
std::vector<Finding> list_findings(const Diagnosis& diagnosis, const Separation& separation,
                                   const Origin& origin, Index n_samples);

}  // namespace unbraid
