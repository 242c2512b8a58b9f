// Signs that no model of independent sources fits. A Newton step cannot see them: it measures the
// distance to its own model's optimum.
#pragma once

#include "quality/diagnosis/source_models.hpp"

namespace unbraid {

enum class Misfit {
  none,
  /// Nearly all components are large at the same moments.
  shared_size,
  /// Most components hold sources that a hum or drift has displaced.
  displaced_sources,
};

/// For each component, the power that it certainly has of what lies under far more predictable
/// outputs. A hum in a few directions takes as many outputs. The sources that lose their place are
/// faint beside it, and show only in its prediction errors. Zero for complex signals.
Eigen::VectorXd displaced_leaks(const Outputs& outputs, const OutputModels& models);

/// Meaningful for the best matrix only: a poor one makes its outputs dependent by itself.
Misfit find_misfit(const Outputs& outputs, const OutputModels& models,
                   const Eigen::VectorXd& displaced);

}  // namespace unbraid
