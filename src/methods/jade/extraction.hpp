// The columns that `jade-ae` has found so far.
#pragma once

#include <vector>

#include "methods/jade/eigen_search.hpp"
#include "methods/method.hpp"
#include "numeric/dense.hpp"

namespace unbraid {

template <class Scalar>
struct Extraction {
  /// Signals × entries: each source is uᴴ z for its column u.
  Matrix<Scalar> columns;
  /// The entries that have their column, in the order found.
  std::vector<Index> found = {};
  /// The objective is the sum of f over those columns.
  FitSummary summary = {};

  [[nodiscard]] Matrix<Scalar> taken() const { return columns(Eigen::placeholders::all, found); }

  /// An orthonormal basis of what is orthogonal to them.
  [[nodiscard]] Matrix<Scalar> free_space() const {
    const Index size = columns.rows();
    if (found.empty()) return Matrix<Scalar>::Identity(size, size);
    return complete_basis(taken()).rightCols(size - std::ssize(found));
  }

  [[nodiscard]] double objective() const {
    return summary.history.empty() ? 0 : summary.history.back().objective;
  }

  void add(Index entry, const Climb<Scalar>& climb, const Samples& samples) {
    columns.col(entry) = climb.direction;
    found.push_back(entry);
    const double before = objective();
    for (const auto [f, change] : climb.summary.history)
      record(summary, samples, {before + f, change});
    if (summary.converged()) summary.stop_reason = climb.summary.stop_reason;
  }
};

/// The direction in the span of `basis` nearest to `u`, as coordinates in it.
template <class Scalar>
Vector<Scalar> nearest_in(const Matrix<Scalar>& basis, const Vector<Scalar>& u) {
  const Vector<Scalar> coordinates = basis.adjoint() * u;
  if (coordinates.norm() == 0) return Vector<Scalar>::Unit(basis.cols(), 0);
  return coordinates.normalized();
}

}  // namespace unbraid
