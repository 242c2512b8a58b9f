#include "constraints/quadric.hpp"

#include <algorithm>
#include <format>

#include "constraints/forms.hpp"
#include "numeric/dense.hpp"
#include "numeric/eigen_step.hpp"

namespace unbraid {
namespace {

// A threshold moves inwards by this share of its distance from 1, so that a result on the boundary
// still meets it after rounding to float.
constexpr double kSafetyMargin = 2e-5;
// A threshold of 1 can only be met within rounding.
constexpr double kHighestThreshold = 1 - 1e-7;
// Of a form's largest eigenvalue: below this one counts as zero.
constexpr double kNullEigenvalue = 1e-13;

// Two decimals, or as many as tell it from `asked`.
std::string rounded_below(double value, double asked) {
  constexpr int kMostDecimals = 8;
  int decimals = 2;
  while (decimals < kMostDecimals && asked - value < std::pow(10.0, -decimals)) ++decimals;
  return std::format("{:.{}f}", value, decimals);
}

template <class Scalar>
Quadric<Scalar> from_form(const Form& form, const Matrix<Scalar>& dewhitening) {
  Quadric<Scalar> quadric{.on_mixing = form.on_mixing};
  // For a real vector only the real part of a Hermitian matrix counts.
  if constexpr (kIsComplex<Scalar>) {
    quadric.outer = form.matrix;
  } else {
    quadric.outer = form.matrix.real();
  }
  const Index n_signals = dewhitening.cols();
  quadric.lift = form.on_mixing ? Matrix<Scalar>(dewhitening / dewhitening.stableNorm())
                                : Matrix<Scalar>::Identity(n_signals, n_signals);
  if (form.threshold) {
    const double asked = *form.threshold;
    const double threshold = std::min(asked + kSafetyMargin * (1 - asked), kHighestThreshold);
    quadric.outer = -quadric.outer;
    quadric.outer.diagonal().array() += threshold;
    quadric.shortfall = [=, name = form.measure, is_squared = form.is_squared](double excess) {
      const auto shown = [&](double share) { return is_squared ? std::sqrt(share) : share; };
      return std::format("the highest possible {} is {}, and {:g} is needed", name,
                         rounded_below(shown(std::max(threshold - excess, 0.0)), shown(asked)),
                         shown(asked));
    };
  } else {
    quadric.shortfall = [name = form.measure](double excess) {
      return std::format("the lowest possible {} is {:.3g}, and it must be at most 0", name,
                         excess);
    };
  }
  quadric.form = restrict_to(quadric.outer, quadric.lift);
  if (!form.threshold) {
    // A semi-definite form is met on its null space, which rounding must not take away.
    const Eigen::VectorXd values = eigh(quadric.form).values;
    const double null = kNullEigenvalue * values.cwiseAbs().maxCoeff();
    if (values(0) > -null) quadric.form.diagonal().array() -= 2 * null;
  }
  return quadric;
}

}  // namespace

template <class Scalar>
Eigen::VectorXd Quadric<Scalar>::excess(const Matrix<Scalar>& directions) const {
  const Eigen::ArrayXd values = restrict_to(form, directions).diagonal().real();
  return values / multiply(lift, directions).colwise().squaredNorm().transpose().array();
}

template <class Scalar>
Quadric<Scalar> Quadric<Scalar>::within(const Matrix<Scalar>& basis) const {
  if (!constrains()) return {};
  return {restrict_to(form, basis), multiply(lift, basis), outer, on_mixing, shortfall};
}

template <class Scalar>
Vector<Scalar> Quadric<Scalar>::lowest() const {
  return eigh(form).vectors.col(0);
}

template <class Scalar>
Vector<Scalar> Quadric<Scalar>::feasible_point(const std::string& context) const {
  Vector<Scalar> point = lowest();
  if (quadratic(form, point) <= 0) return point;
  const Matrix<Scalar> reachable = complete_basis(lift).leftCols(lift.cols());
  throw Infeasible(context + ": " + shortfall(eigh(restrict_to(outer, reachable)).values(0)));
}

template <class Scalar>
Quadric<Scalar> make_quadric(const Constraint& constraint, const Samples& samples,
                             const Matrix<Scalar>& dewhitening) {
  if (std::holds_alternative<Unconstrained>(constraint)) return {};
  const auto visitor = [&]<class Kind>(const Kind& kind) -> Form {
    if constexpr (std::is_same_v<Kind, Unconstrained>) {
      return {};
    } else {
      return form_of(kind, {samples, dewhitening.rows()});
    }
  };
  return from_form(std::visit(visitor, constraint), dewhitening);
}

template struct Quadric<double>;
template struct Quadric<Complex>;
template Quadric<double> make_quadric(const Constraint&, const Samples&, const Matrix<double>&);
template Quadric<Complex> make_quadric(const Constraint&, const Samples&, const Matrix<Complex>&);

}  // namespace unbraid
