// One likelihood, in which the data gives each source its model: a fitted density, an
// autoregression, or a variance over time and frequency.
#pragma once

#include "methods/method.hpp"

namespace unbraid {

/// A given start is tried beside the method's own, and the shorter description goes on. Complex
/// sources, and those of a sorted table, all get a fitted density.
template <class Scalar>
Solution<Scalar> unified(const Problem<Scalar>& problem);

/// How much shorter their own models make the held, real `signals` than Gaussians that share one
/// filter, in nats a sample, for each signal. Blending sources lowers it.
Eigen::VectorXd structure_of(const Samples& signals, const Eigen::VectorXd& common_taps);

}  // namespace unbraid
