// The whitening that a fit starts with, on its own.
#pragma once

#include <unbraid/model.hpp>

namespace unbraid {

/// A model whose sources are uncorrelated, have unit variance, and span the space that `fit` would
/// search. They are not yet rotated, so only that space has a meaning. Follows
/// `options.n_components`.
template <class Scalar>
BasicModel<Scalar> whitening_model(const BasicSampleSource<Scalar>& x, const Options& options = {});

}  // namespace unbraid
