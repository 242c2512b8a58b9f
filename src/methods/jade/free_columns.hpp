// The columns of `jade-ae` that have no constraint.
#pragma once

#include "methods/jade/extraction.hpp"

namespace unbraid {

/// Finds a column for every entry that has none yet. `starts` has a column an entry, or none.
template <class Scalar>
void extract_free(Extraction<Scalar>& extraction, const Samples& samples,
                  const Matrix<Scalar>& starts, const Options& options);

}  // namespace unbraid
