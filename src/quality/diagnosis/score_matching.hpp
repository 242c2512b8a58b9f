// A signal's score ψ = −p′/p, fitted without its density: ψ minimises E[ψ² − 2ψ′].
#pragma once

#include "passes/sums/score_products.hpp"

namespace unbraid {

/// `rows` is one real signal, or the two parts of a complex one. The number of knots, and for a
/// complex signal whether to fit the parts or the modulus, is chosen by cross-validation.
std::vector<SquashedScore> match_score(const Eigen::Ref<const SignalRows>& rows);

}  // namespace unbraid
