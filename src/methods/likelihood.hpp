// The negative log-likelihood of an unmixing matrix, given each source's score function.
#pragma once

#include "numeric/relative_lbfgs.hpp"
#include "passes/sums/score.hpp"

namespace unbraid {

/// Σ_i E[G_i(y_i)] − log|det W|, from the moments of y = W z. For complex signals the first term
/// is halved, so that the blocks of the Hessian have the real form.
template <class Scalar>
Evaluation<Scalar> likelihood(const ScoreMoments& moments, const Matrix<Scalar>& w);

}  // namespace unbraid
