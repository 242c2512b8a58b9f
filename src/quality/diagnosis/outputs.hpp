// The signals that a diagnosis looks at.
#pragma once

#include "passes/samples.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {

/// The data at full rank, with zero mean and unit covariance.
struct WhiteSignals {
  Samples all;
  /// A bounded part of `all`, in long runs; all of it, if that is small. The rows of a sorted table
  /// are shuffled, since their order says nothing.
  Samples held;
};

WhiteSignals hold_part(const Samples& white);

/// An unmixing matrix of the white signals.
template <class Scalar>
struct Basis {
  /// Unit rows: the components, then orthogonal ones that fill the rest of the space.
  Matrix<Scalar> rows;
  Index n_components = 0;
  /// Whether the components span just the leading principal components. The fit then never searched
  /// the rest of the space, whose sampling noise cannot have reached them.
  bool is_reduced = false;
};

/// `whitening` is at full rank.
template <class Scalar>
Basis<Scalar> basis_of(const Matrix<Scalar>& unmixing, const Whitening<Scalar>& whitening);

/// The signals of a basis. Each has unit variance in the held samples, and a complex one has its
/// own axes on the real and imaginary.
struct Outputs {
  Samples all;
  SignalRows held;
  /// Of `held`.
  Timeline timeline;
  /// Each signal's variance in `all`, which may have peaks that `held` lacks.
  Eigen::VectorXd powers;
  Index n_components = 0;
  bool is_reduced = false;

  /// The held samples, for what knows no weights: light ones are thinned out in proportion.
  [[nodiscard]] std::vector<Index> counted() const;
};

template <class Scalar>
Outputs outputs_of(const Basis<Scalar>& basis, const WhiteSignals& white);

}  // namespace unbraid
