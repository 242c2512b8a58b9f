// From the measurements to what a user should know and do.
#pragma once

#include <unbraid/diagnosis.hpp>

#include "quality/diagnosis/separation.hpp"

namespace unbraid {

/// Everything in `diagnosis` but the findings is filled in.
std::vector<Finding> list_findings(const Diagnosis& diagnosis, const Separation& separation,
                                   const Origin& origin, Index n_samples, Index n_outliers);

}  // namespace unbraid
