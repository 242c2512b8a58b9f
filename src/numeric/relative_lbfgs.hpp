// L-BFGS over unmixing matrices, with steps W ← (I + E) W and a 2 × 2 block preconditioner.
// After Ablin, Cardoso and Gramfort, "Faster ICA by preconditioning with Hessian approximations".
#pragma once

#include <deque>
#include <functional>
#include <unbraid/types.hpp>

#include "numeric/block_preconditioner.hpp"

namespace unbraid {

/// An objective about W: loss((I + E) W) ≈ loss + Re⟨gradient, E⟩
///   + ½ Σ_ij curvature_ij |E_ij|² + ½ Σ_ij coupling_ij Re(E_ij E_ji).
template <class Scalar>
struct Evaluation {
  double loss = 0;
  Matrix<Scalar> gradient;
  /// Empty keeps the last one. A complex entry holds those of Re E_ij and of Im E_ij.
  Matrix<Scalar> curvature = {};
  /// Empty means 1 throughout, as for every likelihood.
  Eigen::MatrixXd coupling = {};
  /// The rounding error of `loss`. Smaller changes are judged by the gradient.
  double noise = 0;
};

enum class Geometry {
  free,        ///< Any W.
  unit_rows,   ///< Rows of length 1.
  orthogonal,  ///< Unitary W. The pair (i, j) has the curvature h_ij + h_ji − 2 c_ij.
};

struct LbfgsSettings {
  Geometry geometry = Geometry::free;
  int memory = 30;
  int line_search_tries = 10;
  /// The least eigenvalue that a block of the preconditioner gets.
  double floor = 0.01;
  /// Steps between two evaluations that ask for the curvature.
  int curvature_period = 8;
};

template <class Scalar>
class RelativeLbfgs {
 public:
  /// `with_curvature` asks for the curvature, which may cost extra.
  using Objective = std::function<Evaluation<Scalar>(const Matrix<Scalar>& w, bool with_curvature)>;

  /// Evaluates nothing yet: call `refresh` first. `start` may have columns beyond the square W:
  /// plain parameters, to which steps are added. The gradient and curvature then have them too.
  RelativeLbfgs(Objective objective, Matrix<Scalar> start, LbfgsSettings settings);

  /// Evaluates at the present point, after the objective has changed a little. The steps
  /// remembered are kept.
  void refresh(bool with_curvature = true);
  /// Jumps to `w` and forgets the steps. Call `refresh` next.
  void move_to(const Matrix<Scalar>& w);

  /// One step, with a line search. False if none improves within the objective's precision.
  /// After a step that succeeds, the objective's last call was at the new point.
  bool step();

  /// Sets the plain parameters to 0, once the objective has taken them in. Call `refresh` next.
  void zero_parameters() { w_.rightCols(w_.cols() - w_.rows()).setZero(); }

  [[nodiscard]] Matrix<Scalar> unmixing() const { return w_.leftCols(w_.rows()); }
  [[nodiscard]] double loss() const { return here_.loss; }
  [[nodiscard]] const Matrix<Scalar>& gradient() const { return here_.gradient; }
  /// The E that the next step will try first.
  [[nodiscard]] const Matrix<Scalar>& direction() const { return direction_; }
  /// The fall of the loss that the quadratic model expects from it.
  [[nodiscard]] double expected_gain() const;

 private:
  struct Pair {
    Matrix<Scalar> step, gradient_change;
    double inverse_product;
  };

  Evaluation<Scalar> evaluate(const Matrix<Scalar>& w, bool with_curvature) const;
  void adopt(Evaluation<Scalar> evaluation);
  [[nodiscard]] Matrix<Scalar> moved(const Matrix<Scalar>& step) const;
  void choose_direction();
  bool search_line();

  Objective objective_;
  LbfgsSettings settings_;
  Matrix<Scalar> w_;
  Evaluation<Scalar> here_;
  Matrix<Scalar> direction_;
  std::deque<Pair> memory_;
  BlockPreconditioner<Scalar> preconditioner_;
  int steps_since_curvature_ = 0;
  /// The least gradient so far, and the steps since then that the loss could not confirm.
  double least_gradient_ = 0;
  int unconfirmed_steps_ = 0;
};

}  // namespace unbraid
