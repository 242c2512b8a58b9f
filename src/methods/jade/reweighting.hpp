// A last step that makes surveyed sources more accurate than the JADE criterion does.
#pragma once

#include "methods/jade/survey.hpp"

namespace unbraid {

/// The survey's columns, with the chosen ones turned to where the sampling error is least. It takes
/// one pass.
template <class Scalar>
Matrix<Scalar> reweighted_columns(const Survey<Scalar>& survey,
                                  const std::vector<Quadric<Scalar>>& quadrics,
                                  const Samples& samples);

}  // namespace unbraid
