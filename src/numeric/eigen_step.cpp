// The answer is the top eigenvector of gain − μ · form at the least μ ≥ 0 that makes it feasible.
// Bisecting on μ takes dozens of decompositions, so that is done in a small subspace, which each
// full decomposition then extends.
#include "numeric/eigen_step.hpp"

#include <cmath>
#include <numbers>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

constexpr int kBisections = 52;
constexpr Index kLargestSubspace = 12;
// A new eigenvector this close to the subspace adds nothing to it.
constexpr double kSpanned = 1e-7;

template <class Scalar>
Vector<Scalar> top_eigenvector(const Matrix<Scalar>& matrix) {
  return eigh(matrix).vectors.rightCols(1);
}

// Returns the ends of a tiny interval: the first fails `holds` or is `low`, the second passes it or
// is `high`.
template <class Predicate>
std::pair<double, double> bisect(double low, double high, const Predicate& holds) {
  for (int step = 0; step < kBisections; ++step) {
    const double middle = (low + high) / 2;
    (holds(middle) ? high : low) = middle;
  }
  return {low, high};
}

template <class Scalar>
struct Pencil {
  Matrix<Scalar> gain;
  Matrix<Scalar> form;

  /// μ is tan(angle), so that a finite interval covers every value.
  [[nodiscard]] Vector<Scalar> top(double angle) const {
    return top_eigenvector<Scalar>(std::cos(angle) * gain - std::sin(angle) * form);
  }
  [[nodiscard]] bool allows(const Vector<Scalar>& w) const { return quadratic(form, w) <= 0; }

  /// The best direction, and its angle.
  [[nodiscard]] std::pair<Vector<Scalar>, double> solve() const {
    const auto [low, high] =
        bisect(0, std::numbers::pi / 2, [&](double angle) { return allows(top(angle)); });
    // Where two eigenvalues cross, the eigenvector jumps over the boundary. Every blend of the two
    // is then a top eigenvector too, and one of them lies on it.
    const Vector<Scalar> inside = top(high);
    Vector<Scalar> outside = top(low);
    const Scalar overlap = outside.dot(inside);
    if (std::abs(overlap) > 0) outside *= overlap / std::abs(overlap);
    const auto blend = [&](double share) -> Vector<Scalar> {
      return (share * inside + (1 - share) * outside).normalized();
    };
    return {blend(bisect(0, 1, [&](double share) { return allows(blend(share)); }).second), high};
  }
};

}  // namespace

template <class Scalar>
EigenStep<Scalar> eigen_step(const Matrix<Scalar>& gain, const Matrix<Scalar>& form,
                             const Vector<Scalar>& feasible) {
  Vector<Scalar> latest = top_eigenvector(gain);
  if (form.size() == 0 || quadratic(form, latest) <= 0) return {latest, false};

  const Pencil<Scalar> whole{gain / gain.norm(), form / form.norm()};
  Matrix<Scalar> basis = feasible;
  Vector<Scalar> best = feasible;
  while (basis.cols() < kLargestSubspace) {
    for (int twice = 0; twice < 2; ++twice) latest -= basis * (basis.adjoint() * latest);
    if (latest.norm() < kSpanned) break;
    basis.conservativeResize(Eigen::NoChange, basis.cols() + 1);
    basis.rightCols(1) = latest.normalized();
    const auto [direction, angle] =
        Pencil<Scalar>{restrict_to(whole.gain, basis), restrict_to(whole.form, basis)}.solve();
    best = basis * direction;
    latest = whole.top(angle);
  }
  return {best, true};
}

template <class Scalar>
Matrix<Scalar> restrict_to(const Matrix<Scalar>& matrix, const Matrix<Scalar>& basis) {
  if (matrix.size() == 0) return {};
  return multiply<Scalar>(basis.adjoint(), multiply(matrix, basis));
}

template EigenStep<double> eigen_step(const Matrix<double>&, const Matrix<double>&,
                                      const Vector<double>&);
template EigenStep<Complex> eigen_step(const Matrix<Complex>&, const Matrix<Complex>&,
                                       const Vector<Complex>&);
template Matrix<double> restrict_to(const Matrix<double>&, const Matrix<double>&);
template Matrix<Complex> restrict_to(const Matrix<Complex>&, const Matrix<Complex>&);

}  // namespace unbraid
