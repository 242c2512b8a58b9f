// The inputs of ICLabel (Pion-Tonachini, Kreutz-Delgado and Makeig, 2019), as it was trained on.
#pragma once

#include "labels/spectra.hpp"

namespace unbraid::labels {

/// Components × origins, or nothing where the network is absent or its maps cannot be drawn.
std::optional<Eigen::MatrixXd> ask_iclabel(const Model& model, const Excerpt& excerpt,
                                           const Spectra& spectra, const LabelOptions& options,
                                           const Execution& execution);

}  // namespace unbraid::labels
