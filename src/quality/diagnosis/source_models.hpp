// Two descriptions of each output: by its values alone, and with its structure in time.
#pragma once

#include <optional>

#include "passes/sums/score_products.hpp"
#include "quality/diagnosis/outputs.hpp"

namespace unbraid {

struct ScoreSet {
  std::vector<SignalScore> signals;
  /// Entry (i, j) is the variance of output j after the filter of output i.
  Eigen::MatrixXd filtered_variances;
};

struct OutputModels {
  ScoreSet marginal;
  /// Unset where no output has a spectrum or a changing level.
  std::optional<ScoreSet> temporal;
  /// The evidence in all samples that an output or its prediction error is not Gaussian: about χ²
  /// with four degrees of freedom a row if they are, whatever their memory.
  Eigen::VectorXd non_gaussianity;
  /// The held outputs' prediction errors over their levels. Empty for a short recording.
  SignalRows errors;
};

template <class Scalar>
OutputModels fit_source_models(const Outputs& outputs);

}  // namespace unbraid
