// From the evidence to a label.
#pragma once

#include "labels/evidence.hpp"

namespace unbraid::labels {

/// ICLabel's probability of each origin; all zero where it was not asked.
using Opinion = std::array<double, kOriginCount>;

Label decide(const Evidence& evidence, const Opinion& iclabel, bool from_head);

}  // namespace unbraid::labels
