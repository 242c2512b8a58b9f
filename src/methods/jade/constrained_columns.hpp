// The columns of `jade-ae` that have a constraint.
#pragma once

#include "constraints/quadric.hpp"
#include "methods/jade/extraction.hpp"

namespace unbraid {

/// "nothing can meet constraint 2", for a message.
inline std::string cannot_meet(Index entry) {
  return "nothing can meet constraint " + std::to_string(entry);
}

/// One column for each entry of `quadrics` that constrains. `starts` has a column an entry, or
/// none. Throws Infeasible where the other columns leave no room for one.
template <class Scalar>
Extraction<Scalar> extract_constrained(const Samples& samples,
                                       const std::vector<Quadric<Scalar>>& quadrics,
                                       const Matrix<Scalar>& starts, const Options& options);

}  // namespace unbraid
