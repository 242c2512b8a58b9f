// Glitches: a few samples so large that they make up most of an output's variance.
#pragma once

#include "whitening/excerpt.hpp"

namespace unbraid {

struct Deglitched {
  Excerpt rest;
  Index n_glitches = 0;
  /// The outputs that were mostly glitches.
  std::vector<Index> spoiled;
  /// Whether each of those has several, as a source has events.
  bool recur = false;
  /// Whether they come in one output at a time, as the events of independent sources do.
  bool alone = false;
};

/// `x` less the glitches of the outputs unmixing · (x − mean), which have unit variance: the
/// samples whose largest output is `times` what a tenth of them reach. The rare events of a true
/// source look the same here, and only a fit without them tells the two apart.
template <class Scalar>
std::optional<Deglitched> without_glitches(const Excerpt& x, const Matrix<Scalar>& unmixing,
                                           const Vector<Scalar>& mean, double times);

/// Whether the glitches were the events of sources, to judge by the outputs of a fit without them:
/// in their place it finds only noise, or what is left of such events. The outputs have unit
/// variance, and column k of `gains` is the power that the first fit's k-th pattern has in them.
bool were_events(const Deglitched& cut, const Samples& outputs, const Eigen::MatrixXd& gains);

}  // namespace unbraid
