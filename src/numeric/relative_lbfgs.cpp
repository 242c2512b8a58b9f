#include "numeric/relative_lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

// No entry of a step is larger: beyond it the quadratic model says nothing.
constexpr double kLongestStep = 0.7;
constexpr int kMostUnconfirmedSteps = 10;

template <class Scalar>
double inner(const Matrix<Scalar>& a, const Matrix<Scalar>& b) {
  using Flat = Eigen::Map<const Vector<Scalar>>;
  return std::real(Flat(a.data(), a.size()).dot(Flat(b.data(), b.size())));
}

}  // namespace

template <class Scalar>
RelativeLbfgs<Scalar>::RelativeLbfgs(Objective objective, Matrix<Scalar> start,
                                     LbfgsSettings settings)
    : objective_(std::move(objective)), settings_(settings), w_(std::move(start)) {}

template <class Scalar>
Evaluation<Scalar> RelativeLbfgs<Scalar>::evaluate(const Matrix<Scalar>& w,
                                                   bool with_curvature) const {
  Evaluation<Scalar> found = objective_(w, with_curvature);
  const Index n = w.rows();
  auto relative = found.gradient.leftCols(n);
  if (settings_.geometry == Geometry::unit_rows) {
    // Restoring a row's length shrinks it by Re Σ_j E_ij (W Wᴴ)_ji + |E_i|² / 2.
    const Eigen::VectorXd growth = relative.diagonal().real();
    relative -= growth.asDiagonal() * multiply<Scalar>(w.leftCols(n), w.leftCols(n).adjoint());
    if (found.curvature.size() > 0) {
      found.curvature.leftCols(n).colwise() -= growth.cwiseMin(0) * both_parts<Scalar>(1);
    }
  } else if (settings_.geometry == Geometry::orthogonal) {
    relative = ((relative - relative.adjoint()) / 2).eval();
  }
  return found;
}

template <class Scalar>
void RelativeLbfgs<Scalar>::choose_direction() {
  Matrix<Scalar> q = here_.gradient;
  std::vector<double> shares(memory_.size());
  for (std::size_t k = memory_.size(); k-- > 0;) {
    shares[k] = memory_[k].inverse_product * inner(memory_[k].step, q);
    q -= shares[k] * memory_[k].gradient_change;
  }
  q = preconditioner_.solve(q);
  for (std::size_t k = 0; k < memory_.size(); ++k) {
    const Pair& pair = memory_[k];
    q += (shares[k] - pair.inverse_product * inner(pair.gradient_change, q)) * pair.step;
  }
  direction_ = -q;
}

template <class Scalar>
void RelativeLbfgs<Scalar>::adopt(Evaluation<Scalar> evaluation) {
  ++steps_since_curvature_;
  if (evaluation.curvature.size() > 0) {
    preconditioner_ = {evaluation.curvature, evaluation.coupling, settings_.floor,
                       settings_.geometry == Geometry::orthogonal};
    steps_since_curvature_ = 0;
  }
  here_ = std::move(evaluation);
  choose_direction();
}

template <class Scalar>
void RelativeLbfgs<Scalar>::refresh(bool with_curvature) {
  least_gradient_ = std::numeric_limits<double>::infinity();
  unconfirmed_steps_ = 0;
  adopt(evaluate(w_, with_curvature));
}

template <class Scalar>
void RelativeLbfgs<Scalar>::move_to(const Matrix<Scalar>& w) {
  w_.leftCols(w.cols()) = w;
  memory_.clear();
}

template <class Scalar>
double RelativeLbfgs<Scalar>::expected_gain() const {
  return -inner(here_.gradient, direction_) / 2;
}

template <class Scalar>
Matrix<Scalar> RelativeLbfgs<Scalar>::moved(const Matrix<Scalar>& step) const {
  const Index n = w_.rows();
  Matrix<Scalar> change = multiply<Scalar>(step.leftCols(n), w_.leftCols(n));
  if (settings_.geometry == Geometry::orthogonal) {
    // Cayley's transform, (I − E/2)⁻¹ (I + E/2), stays unitary.
    change = solve<Scalar>(Matrix<Scalar>::Identity(n, n) - step.leftCols(n) / 2, change);
  }
  Matrix<Scalar> w = w_;
  w.leftCols(n) += change;
  w.rightCols(w.cols() - n) += step.rightCols(w.cols() - n);
  if (settings_.geometry == Geometry::unit_rows) w.leftCols(n).rowwise().normalize();
  return w;
}

template <class Scalar>
bool RelativeLbfgs<Scalar>::search_line() {
  const double slope = inner(here_.gradient, direction_);
  if (!(slope < 0)) return false;
  const bool with_curvature = steps_since_curvature_ + 1 >= settings_.curvature_period;
  double length = std::min(1.0, kLongestStep / std::sqrt(direction_.cwiseAbs2().maxCoeff()));
  for (int attempt = 0; attempt < settings_.line_search_tries; ++attempt) {
    Matrix<Scalar> step = length * direction_;
    Matrix<Scalar> w = moved(step);
    Evaluation<Scalar> there = evaluate(w, with_curvature);
    const double end_slope = inner(there.gradient, direction_);
    double rise = there.loss - here_.loss;
    const bool confirmed = !(std::abs(rise) <= here_.noise);
    if (!confirmed) rise = length * (slope + end_slope) / 2;

    if (rise <= 1e-4 * length * slope && std::isfinite(rise + end_slope)) {
      const double product = length * (end_slope - slope);
      if (product > -1e-3 * length * slope && settings_.memory > 0) {
        if (std::ssize(memory_) == settings_.memory) memory_.pop_front();
        memory_.push_back({std::move(step), there.gradient - here_.gradient, 1 / product});
      }
      const double size = there.gradient.norm();
      unconfirmed_steps_ = confirmed || size < least_gradient_ ? 0 : unconfirmed_steps_ + 1;
      least_gradient_ = confirmed ? size : std::min(least_gradient_, size);
      w_ = std::move(w);
      adopt(std::move(there));
      return true;
    }
    // The least of the parabola through what is known, kept within bounds.
    const double share = -slope * length / (2 * (rise - slope * length));
    length *= std::isfinite(share) ? std::clamp(share, 0.05, 0.6) : 0.05;
  }
  return false;
}

template <class Scalar>
bool RelativeLbfgs<Scalar>::step() {
  // A gradient well above the rounding error may still rise for a while, along a flat valley.
  const bool rounding = here_.gradient.cwiseAbs2().maxCoeff() < here_.noise * here_.noise;
  if (unconfirmed_steps_ >= (rounding ? 1 : 10) * kMostUnconfirmedSteps) return false;
  if (search_line()) return true;
  if (memory_.empty()) return false;
  memory_.clear();
  choose_direction();
  return search_line();
}

template class RelativeLbfgs<double>;
template class RelativeLbfgs<Complex>;

}  // namespace unbraid
