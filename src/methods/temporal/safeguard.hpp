// Keeping what `adaptive` found, wherever the refinement is not clearly better.
#pragma once

#include <unbraid/types.hpp>

namespace unbraid {

template <class Scalar>
struct Estimate {
  /// With unit rows.
  Matrix<Scalar> unmixing;
  /// Entry (i, j) is the expected square of the share of source j that is left in source i.
  Eigen::ArrayXXd variances;
  /// Of each source's samples, regardless of their order: what `adaptive` minimises.
  Eigen::VectorXd entropies;
  /// Whether the data contradict its model throughout.
  bool is_biased = false;
};

/// An unmixing matrix between the two, chosen for each pair of sources.
template <class Scalar>
Matrix<Scalar> safeguarded(const Estimate<Scalar>& plain, const Estimate<Scalar>& refined);

}  // namespace unbraid
