// Pauses: stretches, or scattered samples, in which all sources are faint together.
#pragma once

#include "whitening/excerpt.hpp"

namespace unbraid {

struct Unpaused {
  Excerpt loud;
  /// A loud minority may be a disturbance, and the rest the recording.
  bool is_minority = false;
};

/// `x` less the pauses that the outputs of `unmixing` share. That matrix acts on real rows.
///
/// A shared pause puts a sharp peak into every density. Unlike a pause of one source, it shows no
/// leak of the others, while each loud sample that happens to cross the peak adds much noise.
std::optional<Unpaused> without_pauses(const Excerpt& x, const Eigen::MatrixXd& unmixing);

}  // namespace unbraid
