// The signals that a diagnosis looks at.
#pragma once

#include "passes/samples.hpp"
#include "quality/diagnosis/heavy_tails.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {

/// The components, then white signals that fill the rest of the data's space. Outliers aside, each
/// has zero mean and unit variance, and a complex one has its own axes on the real and imaginary.
struct Outputs {
  Samples all;
  /// A bounded part of `all`, in long runs, with the outliers zeroed. All of it, if that is small.
  SignalRows held;
  /// Which held samples were zeroed.
  std::vector<Index> held_outliers;
  /// A sample is an outlier where any row exceeds its limit.
  Eigen::VectorXd limits;
  HeavyTails heavy_tails;
  Index n_components = 0;
  /// Whether the components span just the leading principal components. The fit then never searched
  /// the rest of the space, whose sampling noise cannot have reached them.
  bool is_reduced = false;
};

/// The unmixing matrix of the white signals, with unit rows.
template <class Scalar>
Matrix<Scalar> whitened(const Matrix<Scalar>& unmixing, const Whitening<Scalar>& whitening);

/// `whitening` is that of `x`, at full rank. `x` and `execution` must outlive the result.
template <class Scalar>
Outputs prepare_outputs(const Matrix<Scalar>& unmixing, const SampleStream& x,
                        const Whitening<Scalar>& whitening, Execution& execution);

}  // namespace unbraid
